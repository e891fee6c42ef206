package engine

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// ProviderVersion is that of the provider that the options choose for a package, or empty for the default one. The SDK
// has no way to ask for a provider's package or version, so they are read from its fields.
func ProviderVersion(pkg string, parent pulumi.Resource, given ...pulumi.ProviderResource) string {
	if holder, ok := parent.(interface {
		GetProvider(token string) pulumi.ProviderResource
	}); ok {
		given = append(given, holder.GetProvider(pkg+"::"))
	}
	for _, provider := range given {
		if provider == nil {
			continue
		}
		fields := reflect.Indirect(reflect.ValueOf(provider))
		if fields.Kind() == reflect.Struct && fields.FieldByName("pkg").String() == pkg {
			return fields.FieldByName("version").String()
		}
	}
	return ""
}
