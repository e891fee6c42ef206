// Command pullrequest keeps a throwaway cluster for each pull request, with the Automation API.
//
//	pullrequest -number 42 -allow 203.0.113.7/32 up     writes ./kubeconfig
//	pullrequest -number 42 destroy
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/stacks"
)

var (
	number   = flag.Uint("number", 0, "the pull request's number")
	allow    = flag.String("allow", "", "the range that may reach the API, this machine included")
	location = flag.String("location", "swedencentral", "the Azure region")
	file     = flag.String("settings", "cluster.yaml", "the settings, as under lazuli:cluster")
)

func main() {
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, action string) error {
	if *number == 0 || (action != "up" && action != "destroy") {
		return errors.New("usage: pullrequest -number N [-allow CIDR] up|destroy")
	}
	// The stack's name is also the cluster's.
	name := fmt.Sprint("pr-", *number)
	stack, err := auto.UpsertStackInlineSource(ctx, name, "pullrequest", program)
	if err != nil {
		return err
	}
	if err := stack.SetConfig(ctx, "azure-native:location", auto.ConfigValue{Value: *location}); err != nil {
		return err
	}
	if action == "destroy" {
		_, err := stack.Destroy(ctx, optdestroy.ProgressStreams(os.Stdout), optdestroy.Remove())
		return err
	}
	result, err := stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	if err != nil {
		return err
	}
	return os.WriteFile("kubeconfig", []byte(result.Outputs["kubeconfig"].Value.(string)), 0o600)
}

func program(ctx *pulumi.Context) error {
	text, err := os.ReadFile(*file)
	if err != nil {
		return err
	}
	settings, err := spec.Parse(text)
	if err != nil {
		return err
	}
	// Each runner has another address.
	settings.API.AllowedCIDRs = append(settings.API.AllowedCIDRs, *allow)
	_, err = stacks.Deploy(ctx, settings)
	return err
}
