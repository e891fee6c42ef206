package addons

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lazuli-k8s/lazuli/components/spec"
)

func TestTheDriverReadsTagsAsTheyWereWritten(t *testing.T) {
	for _, tags := range []spec.Tags{{"a": "b"}, {"a": "b=c,d=e", "f,g": "", "h": "¦§"}} {
		parameters, leftOut := tagParameters(tags)
		read := spec.Tags{}
		for pair := range strings.SplitSeq(parameters["tags"], parameters["tagValueDelimiter"]) {
			name, value, _ := strings.Cut(pair, "=")
			read[name] = value
		}
		assert.Equal(t, tags, read)
		assert.Empty(t, leftOut)
	}
	parameters, leftOut := tagParameters(spec.Tags{"a=b": "c"})
	assert.Empty(t, parameters)
	assert.Equal(t, []string{"a=b"}, leftOut)
}
