package heartbeat

import (
	"encoding/json"
	"fmt"
)

// Target is the fingerprint of the VM that the program wants a member to have. A member that has
// another leaves service, and comes back if the target does.
type Target string

// NoMachine is the target for a member that is no longer declared.
const NoMachine Target = "none"

type storedTarget struct {
	Version int    `json:"version"`
	Machine Target `json:"machine"`
}

// TargetWord stands for a target in the names of blobs and in URNs, both of which are stored.
const TargetWord = "wish"

// TargetBlob names a member's target in the records container.
func TargetBlob(member string) string { return TargetWord + "-" + member + ".json" }

// Encode returns the content of the target's blob.
func (w Target) Encode() ([]byte, error) { return json.Marshal(storedTarget{formatVersion, w}) }

// DecodeTarget reads a target's blob.
func DecodeTarget(content []byte) (Target, error) {
	var stored storedTarget
	if err := json.Unmarshal(content, &stored); err != nil || stored.Version != formatVersion || stored.Machine == "" {
		return "", fmt.Errorf("%.100q is not a target of format %d", content, formatVersion)
	}
	return stored.Machine, nil
}
