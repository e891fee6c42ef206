package scalar

import (
	"regexp"
	"strings"
	"time"

	str2duration "github.com/xhit/go-str2duration/v2"
)

// DurationPattern matches what [Duration] reads, in the syntax that Go shares with JSON Schema.
const DurationPattern = `^ *([0-9.]+ *[A-Za-zµ]+ *)+$`

var unitWord = regexp.MustCompile(`(w)eeks?|(d)ays?|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?`)

var zeroUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

// BriefDuration writes 2h for 2h0m0s.
func BriefDuration(duration time.Duration) string { return zeroUnits.Replace(duration.String()) }

// Duration reads a time as people write it, such as 90s, 1h30m, 7d or 2 weeks.
func Duration(text string) (time.Duration, error) {
	return str2duration.ParseDuration(unitWord.ReplaceAllString(strings.ReplaceAll(text, " ", ""), "$1$2$3$4$5"))
}
