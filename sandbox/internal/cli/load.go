package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/spf13/cobra"

	"github.com/lazuli-k8s/lazuli/sandbox/internal/home"
)

func loadCommand(h home.Home) *cobra.Command {
	return &cobra.Command{
		Use:     "load FILE",
		Short:   "Make an image archive's images pullable, under their own names",
		Args:    cobra.ExactArgs(1),
		Example: "  docker save --output shop.tar example.com/shop:1.0\n  lazuli-sandbox load shop.tar",
		RunE: func(command *cobra.Command, args []string) error {
			state, err := runningState(h)
			if err != nil {
				return err
			}
			if !state.HasMachines() {
				return errors.New("nothing pulls images in a sandbox that was started with --no-machines")
			}
			if err := load(command.Context(), args[0], h.Client().Transport, command.OutOrStdout()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
}

// load pushes nothing unless every image can be served.
func load(ctx context.Context, path string, sandbox http.RoundTripper, progress io.Writer) error {
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	manifest, err := tarball.LoadManifest(open)
	if err != nil || len(manifest) == 0 {
		return errors.Join(errors.New("give an uncompressed archive of images, as docker save or podman save writes"),
			err)
	}
	images, names := map[name.Reference]remote.Taggable{}, []string{}
	for _, listed := range manifest {
		if len(listed.RepoTags) == 0 {
			return errors.New("an image in it has no name; save it by its tag, not by its ID")
		}
		for _, text := range listed.RepoTags {
			target, image, err := readImage(open, text)
			if err != nil {
				return fmt.Errorf("%q: %w", text, err)
			}
			images[target], names = image, append(names, text)
		}
	}
	if err := remote.MultiWrite(images, remote.WithContext(ctx), remote.WithTransport(sandbox)); err != nil {
		return err
	}
	_, err = fmt.Fprintln(progress, "Loaded", strings.Join(names, ", "))
	return err
}

// readImage also returns the name under which the sandbox's registry keeps the image.
func readImage(open tarball.Opener, text string) (name.Reference, remote.Taggable, error) {
	tag, err := name.NewTag(text)
	if err != nil {
		return nil, nil, err
	}
	host := strings.Replace(tag.RegistryStr(), name.DefaultRegistry, "docker.io", 1)
	if _, err := netip.ParseAddr(host); err == nil || strings.Contains(host, ":") ||
		strings.HasPrefix(text, "localhost/") {
		return nil, nil, errors.New(
			"nodes find a registry by a host name with no port; tag the image with one, such as example.com/shop:1.0")
	}
	image, err := tarball.Image(open, &tag)
	if err != nil {
		return nil, nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, nil, err
	}
	if platform := config.OS + "/" + config.Architecture; platform != "linux/amd64" {
		return nil, nil, fmt.Errorf("it is for %s; build it with --platform linux/amd64", platform)
	}
	registry, err := name.NewRegistry(home.ControlHost, name.Insecure)
	return registry.Repo(strings.ToLower(host), tag.RepositoryStr()).Tag(tag.TagStr()), image, err
}
