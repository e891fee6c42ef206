package known

import (
	"regexp"
	"strings"
)

// The regions of Azure in China, for the US government and its air-gapped clouds, the former German cloud, and the
// sovereign clouds in France and Germany.
var otherCloudsRegions = regexp.MustCompile(`^(china|usgov|usdod|ussec|usnat|bleu|delos)|^germany(central|northeast)$`)

// IsInAnotherCloud takes a region's name in lower case, without spaces.
func IsInAnotherCloud(region string) bool { return otherCloudsRegions.MatchString(region) }

// IsPublicCloud takes the provider's setting environment.
func IsPublicCloud(environment string) bool {
	switch strings.ToLower(environment) {
	case "", "public", "azurecloud", "azurepubliccloud":
		return true
	}
	return false
}
