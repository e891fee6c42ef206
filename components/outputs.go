package components

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// bindings pairs variables with the inputs that will fill them.
type bindings map[*string]pulumi.StringInput

// then fills the variables once all inputs are known, and calls compute, which alone may read them.
func (b bindings) then(compute func() (string, error)) pulumi.StringOutput {
	variables := slices.Collect(maps.Keys(b))
	inputs := make(pulumi.StringArray, len(variables))
	for i, variable := range variables {
		inputs[i] = b[variable]
	}
	return inputs.ToStringArrayOutput().ApplyT(func(values []string) (string, error) {
		for i, variable := range variables {
			*variable = values[i]
		}
		return compute()
	}).(pulumi.StringOutput)
}

func mapString(input pulumi.StringInput, compute func(string) (string, error)) pulumi.StringOutput {
	return input.ToStringOutput().ApplyT(compute).(pulumi.StringOutput)
}

// after returns value once the resources are done. It waits on their URNs, which unlike their other
// outputs are known in a preview that replaces them.
func after(value pulumi.StringOutput, resources ...pulumi.Resource) pulumi.StringOutput {
	var result string
	inputs := bindings{&result: value}
	for _, resource := range resources {
		inputs[new(string)] = resource.URN().ToStringOutput()
	}
	return inputs.then(func() (string, error) { return result, nil })
}

func secret(value pulumi.StringOutput) pulumi.StringOutput {
	return pulumi.ToSecret(value).(pulumi.StringOutput)
}
