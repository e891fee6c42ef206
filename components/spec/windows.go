package spec

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
	"github.com/lazuli-k8s/lazuli/internal/deploy/pins"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
	"github.com/lazuli-k8s/lazuli/internal/deploy/vmsize"
)

// WindowsServer is what only a Windows pool has.
type WindowsServer struct {
	// Version chooses the default image: 2022 or 2025. Default: 2022.
	Version int `json:"version" change:"rolls"`
	// AdminPassword signs the user lazuli in. A stack file must have it as a secret. Default: one that nobody is given.
	AdminPassword string `json:"adminPassword" change:"rolls" secret:"true"`
	// Taint adds os=windows:NoSchedule, which keeps away the pods that do not say which system they are for. Default:
	// true.
	Taint *bool `json:"taint" change:"inPlace"`
}

const windowsTaint = "os=windows:NoSchedule"

func (p *NodePool) resolveWindows(pool place) {
	at, windows := pool.key("windows"), &p.Windows
	p.defaults.windowsVersion.clear(&windows.Version)
	p.defaults.windowsTaint.clear(&windows.Taint)
	if i := slices.Index(p.Taints, windowsTaint); i >= 0 && p.defaults.addedTaint {
		p.Taints = slices.Concat(p.Taints[:i], p.Taints[i+1:])
	}
	if p.defaults.addedTaint = false; p.OS != Windows {
		if *windows != (WindowsServer{}) {
			at.refuse("", "this is for os windows; set that, or remove this")
		}
		return
	}
	if p.Image == "" {
		p.defaults.windowsVersion.fill(&windows.Version, 2022)
	}
	p.defaults.image.fill(&p.Image, pins.Newest.Of(pins.WindowsServer(windows.Version)))
	p.defaults.image.fill(&p.Image, pins.Newest.Of(pins.WindowsServer(2022)))
	switch image := pins.Newest.Of(pins.WindowsServer(windows.Version)); {
	case windows.Version == 0:
	case image == "":
		at.key("version").refuse(strconv.Itoa(windows.Version), "use 2022 or 2025")
	case !marketplace.AreOfOneSKU(p.Image, image):
		at.key("version").refuse(strconv.Itoa(windows.Version), "the image decides the version; remove one of them")
	}
	checkPassword(at.key("adminPassword"), windows.AdminPassword)
	if p.defaults.windowsTaint.fill(&windows.Taint, true); *windows.Taint &&
		!slices.ContainsFunc(p.Taints, func(taint string) bool {
			return strings.EqualFold(taint, windowsTaint)
		}) {
		p.Taints, p.defaults.addedTaint = append(slices.Clone(p.Taints), windowsTaint), true
	}

	if vmsize.Architecture(p.Size) != vmsize.AMD64 {
		pool.key("size").refuse(p.Size, "Windows nodes cannot be Arm; use a size without the letter p")
	}
	if len(p.DataDisks) > 0 {
		pool.key("dataDisks").refuse("", "Windows pools take none; raise osDisk.sizeGB, or use volumes")
	}
	for _, name := range sortedKeys(p.Extensions) {
		if extension := p.Extensions[name]; strings.EqualFold(extension.Type, naming.WindowsScriptExtension) {
			pool.key("extensions").key(name).key("type").refuse(extension.Type,
				"a machine takes one of these, and Lazuli boots it with that; use a HostProcess pod")
		}
	}
}

// checkPassword asks for more length than Azure, since a slow hash of the password goes into the scale set's name.
func checkPassword(at place, password string) {
	const shortest, longest, kindsNeeded = 16, 123, 3
	var kinds int
	for _, isOfKind := range []func(rune) bool{
		unicode.IsLower,
		unicode.IsUpper,
		unicode.IsDigit,
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
	} {
		if strings.ContainsFunc(password, isOfKind) {
			kinds++
		}
	}
	isPlain := !strings.ContainsFunc(password, func(r rune) bool { return r < ' ' || r > '~' })
	if password != "" && (len(password) < shortest || len(password) > longest || kinds < kindsNeeded || !isPlain) {
		at.refuse(scalar.Secret,
			"use 16 to 123 printable ASCII characters, of three of these kinds: lower case, upper case, digits and others")
	}
}
