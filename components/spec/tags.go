package spec

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Tags are Azure resource tags.
type Tags map[string]string

// Validate checks the tags against Azure's rules for every kind of resource that Lazuli makes.
func (t Tags) Validate() error {
	_, err := resolved(t, "tags", func(t *Tags, at place) { t.check(at) })
	return err
}

func (t Tags) check(at place) {
	// Azure allows 50; the rest are kept for Lazuli and the controllers. Storage accounts set the name's limit.
	const maxTags, maxName, maxValue, banned = 40, 128, 256, `<>%&\?/`
	if len(t) > maxTags {
		at.refuse(strconv.Itoa(len(t))+" tags", fmt.Sprintf("use at most %d", maxTags))
	}
	spellings := map[string]string{}
	for _, name := range sortedKeys(t) {
		folded := strings.ToLower(name)
		switch {
		case name == "" || name != strings.TrimSpace(name) || utf8.RuneCountInString(name) > maxName ||
			strings.ContainsAny(name, banned) || strings.ContainsFunc(name, unicode.IsControl):
			at.key(name).refuse(name,
				fmt.Sprintf("use a name of 1 to %d characters, without %s or outer spaces", maxName, banned))
		case strings.HasPrefix(folded, naming.TagPrefix):
			at.key(name).refuse(name, "Lazuli keeps names that start with "+naming.TagPrefix+" for itself; use another")
		case spellings[folded] != "":
			at.key(name).refuse(name, "Azure ignores letter case, so this repeats "+spellings[folded]+"; keep one")
		}
		spellings[folded] = name
		if utf8.RuneCountInString(t[name]) > maxValue {
			at.key(name).refuse(t[name], fmt.Sprintf("use at most %d characters", maxValue))
		}
	}
}
