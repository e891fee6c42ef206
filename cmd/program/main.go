// Command program is what Pulumi runs for the stacks in this repository.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/lazuli-k8s/lazuli/stacks"
)

func main() { pulumi.Run(stacks.Program) }
