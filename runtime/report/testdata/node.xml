<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds" time="0.001220" classname="test"/>
	<testcase name="fails" time="0.000891" classname="test" failure="Expected values to be strictly equal:+ actual - expected+ 'a\nok 7 - forged\n...\nb'- 'c'">
		<failure type="testCodeFailure" message="Expected values to be strictly equal:+ actual - expected+ 'a\nok 7 - forged\n...\nb'- 'c'">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:
+ actual - expected

+ 'a\nok 7 - forged\n...\nb'
- 'c'] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  + actual - expected
  
  + 'a\nok 7 - forged\n...\nb'
  - 'c'
      at TestContext.&lt;anonymous> (/project/test/a.test.js:4:30)
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 'a\nok 7 - forged\n...\nb',
    expected: 'c',
    operator: 'strictEqual'
  }
}
		</failure>
	</testcase>
	<testcase name="skipped" time="0.000072" classname="test">
		<skipped type="skipped" message="not today"/>
	</testcase>
	<testcase name="later" time="0.000117" classname="test" failure="unfinished">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="unfinished">
[Error [ERR_TEST_FAILURE]: unfinished] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: unfinished
      at TestContext.&lt;anonymous> (/project/test/a.test.js:6:45)
}
		</failure>
	</testcase>
	<testcase name="has # SKIP in its name" time="0.000076" classname="test"/>
	<testsuite name="outer" time="0.000680" disabled="0" errors="0" tests="3" failures="0" skipped="0" hostname="host">
		<testcase name="twin" time="0.000103" classname="test"/>
		<testcase name="twin" time="0.000053" classname="test"/>
		<testsuite name="inner" time="0.000192" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
			<testcase name="deep" time="0.000113" classname="test"/>
		</testsuite>
	</testsuite>
	<testcase name="empty" time="0.000067" classname="test"/>
	<testsuite name="parent" time="0.000349" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="child" time="0.000104" classname="test"/>
	</testsuite>
	<testcase name="/project/test/broken.test.js" time="0.054074" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testcase name="/project/test/none.test.js" time="0.052008" classname="test"/>
	<!-- tests 12 -->
	<!-- suites 3 -->
	<!-- pass 8 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 185.064484 -->
</testsuites>
