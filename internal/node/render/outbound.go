package render

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
	"github.com/lazuli-k8s/lazuli/nodeconfig"
)

// AzureEnvironment is that in which a pod on a member signs in to Azure and reaches it.
func AzureEnvironment(config nodeconfig.Config, machine Machine) map[string]string {
	variables := layout.Outbound(config)
	if config.Proxy.URL != "" {
		variables[layout.NoProxyVariable] += "," + machine.MetadataAddress.String()
	}
	maps.Copy(variables, machine.IdentityEnvironment)
	return variables
}

func environment(variables map[string]string) (list []corev1.EnvVar) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		list = append(list, corev1.EnvVar{Name: name, Value: variables[name]})
	}
	return list
}
