package fingerprint

import (
	"strconv"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// WithTags adds those that the cloud controller is given to the result of [InPlace]. With none it is the same.
func WithTags(inPlace string, tags spec.Tags) string {
	if len(tags) == 0 {
		return inPlace
	}
	return digest.Short(list(inPlace, table(tags, strconv.Quote)))
}
