package heartbeat

import (
	"encoding/json"
	"fmt"
)

// Wish is the fingerprint of the VM that the program wants a member to have. A member that has
// another leaves service, and comes back if the wish does.
type Wish string

// NoMachine is the wish for a member that is no longer declared.
const NoMachine Wish = "none"

type storedWish struct {
	Version int  `json:"version"`
	Machine Wish `json:"machine"`
}

// WishName names a member's wish in the records container.
func WishName(member string) string { return "wish-" + member + ".json" }

// Encode returns the content of the wish's blob.
func (w Wish) Encode() ([]byte, error) { return json.Marshal(storedWish{formatVersion, w}) }

// DecodeWish reads a wish's blob.
func DecodeWish(content []byte) (Wish, error) {
	var stored storedWish
	if err := json.Unmarshal(content, &stored); err != nil || stored.Version != formatVersion || stored.Machine == "" {
		return "", fmt.Errorf("%.100q is not a wish of format %d", content, formatVersion)
	}
	return stored.Machine, nil
}
