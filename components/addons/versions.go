package addons

import "github.com/lazuli-k8s/lazuli/internal/deploy/pins"

// Versions are those of a node release, to be handed on as they are. With none an add-on takes the newest, and so may
// restart when Lazuli is upgraded.
type Versions map[string]string

func (v Versions) image(part string) string { return pins.Set(v).Of(part) }
