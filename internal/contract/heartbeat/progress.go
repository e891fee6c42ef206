package heartbeat

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/digest"
)

// ProgressInterval is how often progress is written and read.
const ProgressInterval = 4 * time.Second

// Progress says what a task on a member is doing. It is only for people, so an entry that cannot be read is passed
// over.
type Progress struct {
	Version int       `json:"version"`
	Member  string    `json:"member"`
	Task    string    `json:"task"`
	Doing   string    `json:"doing"`
	Time    time.Time `json:"time"`
}

func decodeProgress(value string) (progress Progress, ok bool) {
	content, _ := base64.StdEncoding.DecodeString(value) // What is left of a damaged value is not JSON.
	return progress, json.Unmarshal(content, &progress) == nil && progress.Version == formatVersion
}

// Post puts the entry in a container's metadata if it is news or is due, and takes it out if nothing is being done.
func (p Progress) Post(metadata map[string]string, now time.Time) (changed bool) {
	const longestText = 400
	key := "progress" + digest.Short(p.Member+" "+p.Task)
	p.Version = formatVersion
	p.Time = now.UTC()
	p.Doing = strings.ToValidUTF8(p.Doing[:min(len(p.Doing), longestText)], "")
	last, posted := decodeProgress(metadata[key])
	if p.Doing == "" {
		delete(metadata, key)
		return posted
	}
	if posted && last.Doing == p.Doing && now.Sub(last.Time) < Interval {
		return false
	}
	content, _ := json.Marshal(p) // It has only strings and a time of the clock's.
	metadata[key] = base64.StdEncoding.EncodeToString(content)
	return true
}

// InProgress describes each task that is running, on a line of its own.
func InProgress(metadata map[string]string, now time.Time) (lines []string) {
	for _, value := range metadata {
		if progress, ok := decodeProgress(value); ok && now.Sub(progress.Time) < Lifetime {
			lines = append(lines, fmt.Sprintf("%s %s: %s", progress.Member, progress.Task,
				strings.Join(strings.Fields(progress.Doing), " ")))
		}
	}
	slices.Sort(lines)
	return lines
}
