// Command temporal is the durable peer of the benchmarks: it runs 100 commands, one after another, as
// activities of a workflow on the server at its argument. It is a module apart, so that bclaw does not depend on Temporal.
package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func turn(ctx context.Context) error { return exec.CommandContext(ctx, "/bin/true").Run() }

func turns(ctx workflow.Context) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	for range 100 {
		if err := workflow.ExecuteActivity(ctx, turn).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, address string) error {
	const queue = "turns"
	c, err := client.DialContext(ctx, client.Options{HostPort: address})
	if err != nil {
		return err
	}
	defer c.Close()
	w := worker.New(c, queue, worker.Options{})
	w.RegisterWorkflow(turns)
	w.RegisterActivity(turn)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	started, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, turns)
	if err != nil {
		return err
	}
	return started.Get(ctx, nil)
}

func main() {
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
