// Command idle registers as many resources that do nothing as its config asks for.
package main

import (
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		for i := range config.RequireInt(ctx, "resources") {
			if _, err := pulumi.NewStash(ctx, strconv.Itoa(i), &pulumi.StashArgs{Input: pulumi.Int(i)}); err != nil {
				return err
			}
		}
		return nil
	})
}
