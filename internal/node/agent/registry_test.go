package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAzuresRegistriesAreSentTheToken(t *testing.T) {
	for image, want := range map[string]string{
		"shop.azurecr.io/team/api:1":     "shop.azurecr.io",
		"shop.azurecr.io.example/api":    "",
		"example.com/shop.azurecr.io":    "",
		"example.com#.azurecr.io/api":    "",
		"example.com:443?.azurecr.io/a":  "",
		"registry.k8s.io/pause@sha256:0": "",
	} {
		var answer strings.Builder
		var asked string
		err := provideCredentials(strings.NewReader(fmt.Sprintf(`{"image": %q}`, image)), &answer,
			func(host string) (string, error) {
				asked = host
				return "exchanged", nil
			})
		assert.Equal(t, want, asked, image)
		assert.Equal(t, want == "", err != nil, image)
		assert.Equal(t, want != "", strings.Contains(answer.String(), `"password":"exchanged"`), image)
	}
}
