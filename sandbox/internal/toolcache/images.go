package toolcache

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/compression"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// image is a container image made of bare programs, which go to /usr/local/bin.
type image struct {
	programs   []string
	entrypoint []string
	// links are further names in /bin for the first program.
	links []string
	// copied are further files from the machines' image.
	copied []string
	// idlesAs is a path for a script that does nothing until it is stopped.
	idlesAs string
	// version is set for an image that serves for any tag, and standsIn for one that is another program altogether.
	version, standsIn string
}

func entering(dir, program string) image {
	return image{programs: []string{filepath.Join(dir, program)}, entrypoint: []string{program}}
}

func (i image) ofVersion(version string) image {
	i.version = version
	return i
}

func (s siteWriter) busybox() string { return filepath.Join(s.extra, "usr/bin/busybox") }

func (s siteWriter) applets(ctx context.Context) ([]string, error) {
	list, err := exec.CommandContext(ctx, s.busybox(), "--list").Output()
	return strings.Fields(string(list)), err
}

func (s siteWriter) pause() image {
	return image{programs: []string{s.busybox()}, entrypoint: []string{"busybox", "sleep", "2147483647"}}
}

func (s siteWriter) placeholder(path string) image {
	return image{
		programs:   []string{s.busybox()},
		links:      []string{"sh", "sleep"},
		entrypoint: []string{path},
		idlesAs:    path,
		standsIn:   "a placeholder that does nothing, until you load the real one",
	}
}

// publishImages takes images by their full names.
func (s siteWriter) publishImages(images map[string]image) error {
	var standIns []byte
	for _, name := range slices.Sorted(maps.Keys(images)) {
		wanted := images[name]
		layer, err := s.layerOf(wanted)
		if err == nil {
			err = s.publishImage(name, v1.Config{
				Entrypoint: wanted.entrypoint,
				Env:        []string{"PATH=/usr/local/bin:/bin"},
			}, layer)
		}
		if err != nil {
			return fmt.Errorf("make the image %s: %w", name, err)
		}
		if wanted.standsIn != "" || (wanted.version != "" && !strings.HasSuffix(name, ":v"+wanted.version)) {
			standIns = fmt.Appendf(standIns, "%s is %s\n", name, cmp.Or(wanted.standsIn, "version "+wanted.version))
		}
	}
	return s.write(standInsFile, standIns)
}

func (s siteWriter) layerOf(wanted image) (v1.Layer, error) {
	files := map[string]string{}
	for _, program := range wanted.programs {
		files["usr/local/bin/"+filepath.Base(program)] = program
		if err := s.addLibraries(files, program); err != nil {
			return nil, err
		}
	}
	for _, name := range wanted.copied {
		files[name] = filepath.Join(s.root, name)
	}
	if wanted.idlesAs != "" {
		files[wanted.idlesAs[1:]] = filepath.Join(s.dir, "idle")
		if err := s.write("idle",
			[]byte("#!/bin/sh\necho 'a placeholder of the sandbox'\ntrap exit TERM\nsleep 2147483647 &\nwait\n")); err != nil {
			return nil, err
		}
	}
	entries := []*tar.Header{{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777}}
	for _, link := range wanted.links {
		entries = append(entries, &tar.Header{
			Typeflag: tar.TypeSymlink,
			Name:     "bin/" + link,
			Linkname: "/usr/local/bin/" + filepath.Base(wanted.programs[0]),
		})
	}
	content, err := tarOf(files, entries...)
	if err != nil {
		return nil, err
	}
	return compressed(content)
}

// compressed uses zstd: every node keeps a layer beside its files, and unpacks it on the same few cores.
func compressed(archive []byte) (v1.Layer, error) {
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil },
		tarball.WithCompression(compression.ZStd), tarball.WithMediaType(types.OCILayerZStd), tarball.WithCompressedCaching)
}

func (s siteWriter) publishImage(name string, config v1.Config, layers ...v1.Layer) error {
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1),
		types.OCIConfigJSON),
		&v1.ConfigFile{OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err != nil {
		return err
	}
	built, err := mutate.AppendLayers(base, layers...)
	if err != nil {
		return err
	}
	manifest, manifestErr := built.RawManifest()
	configFile, configErr := built.RawConfigFile()
	if err := errors.Join(manifestErr, configErr); err != nil {
		return err
	}
	for _, blob := range append(layers, static.NewLayer(configFile, types.OCIConfigJSON)) {
		digest, digestErr := blob.Digest()
		reader, err := blob.Compressed()
		if err := errors.Join(digestErr, err); err != nil {
			return err
		}
		content, err := io.ReadAll(reader)
		if err := errors.Join(err, s.write("blobs/sha256/"+digest.Hex, content)); err != nil {
			return err
		}
	}
	return s.write("manifests/"+name, manifest)
}

// addLibraries adds the shared libraries that a program needs, from the machines' image.
func (s siteWriter) addLibraries(files map[string]string, program string) error {
	const dir, loader = "usr/lib/x86_64-linux-gnu/", "ld-linux-x86-64.so.2"
	binary, err := elf.Open(program)
	if err != nil {
		return err
	}
	defer binary.Close()
	if binary.Section(".interp") != nil {
		files["lib64/"+loader] = filepath.Join(s.root, dir, loader)
	}
	if len(binary.Sections) > 0 {
		binary.Sections[0].Type = elf.SHT_NULL // conda-forge's patching leaves garbage in this one.
	}
	libraries, err := binary.ImportedLibraries()
	for _, library := range libraries {
		if err == nil && files[dir+library] == "" {
			files[dir+library] = filepath.Join(s.root, dir, library)
			err = s.addLibraries(files, files[dir+library])
		}
	}
	return err
}
