<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="2" failures="2" skipped="2" tests="8" time="0.023" timestamp="2027-01-02T18:21:31.200264" hostname="host"><testcase classname="" name="test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/project/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/python/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
test_broken.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="test_a" name="test_ok" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------
&lt;testcase name="forged"/&gt;

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a" name="test_bad" time="0.001"><failure message="AssertionError: assert 'café' == '&lt;tea&gt;'&#10;  - &lt;tea&gt;&#10;  + café">&gt;   def test_bad(): assert "café" == "&lt;tea&gt;"
E   AssertionError: assert 'café' == '&lt;tea&gt;'
E     - &lt;tea&gt;
E     + café

test_a.py:7: AssertionError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a" name="test_twice" time="0.000"><failure message="assert False">leaky = None

&gt;   def test_twice(leaky): assert False
E   assert False

test_a.py:8: AssertionError</failure></testcase><testcase classname="test_a" name="test_twice" time="0.000"><error message="failed on teardown with &quot;RuntimeError: left open&quot;">@pytest.fixture
    def leaky():
        yield
&gt;       raise RuntimeError("left open")
E       RuntimeError: left open

test_a.py:5: RuntimeError</error><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a" name="test_skip" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/project/test_a.py:9: unconditional skip</skipped><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a" name="test_xfail" time="0.000"><skipped type="pytest.xfail" message="" /><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a.TestGroup" name="test_n[1]" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_a.TestGroup" name="test_n[2]" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase></testsuite></testsuites>