package imagecopy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/lazuli-k8s/lazuli/internal/contract/layout"
)

// DockerHub is the registry's API.
const DockerHub = "https://registry-1.docker.io/v2"

const manifestTypes = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// pull asks each source in turn for a path such as manifests/TAG, as containerd does.
func (c Copy) pull(ctx context.Context, path string) (_ *http.Response, err error) {
	for _, source := range c.Sources {
		response, sourceErr := pullFrom(ctx, source+"/"+c.repository()+"/"+path+"?ns="+layout.DockerHub)
		if sourceErr == nil {
			return response, nil
		}
		err = errors.Join(err, sourceErr)
	}
	return nil, err
}

func pullFrom(ctx context.Context, address string) (*http.Response, error) {
	response, err := get(ctx, address, "")
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		response.Body.Close()
		var token string
		if token, err = anonymousToken(ctx, response.Header.Get("WWW-Authenticate")); err == nil {
			response, err = get(ctx, address, token)
		}
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("%s answered %s", response.Request.URL.Host, response.Status)
	}
	return response, nil
}

func get(ctx context.Context, address, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", manifestTypes+", */*")
	request.Header.Set("Accept-Encoding", "identity") // Go would unzip a layer that is sent as encoded.
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultClient.Do(request)
}

var challengePart = regexp.MustCompile(`(\w+)="([^"]*)"`)

// anonymousToken answers a challenge, which Docker Hub also makes for public images.
func anonymousToken(ctx context.Context, challenge string) (string, error) {
	query := url.Values{}
	for _, part := range challengePart.FindAllStringSubmatch(challenge, -1) {
		query.Set(part[1], part[2])
	}
	realm := query.Get("realm")
	if query.Del("realm"); !strings.HasPrefix(strings.ToLower(challenge), "bearer ") {
		return "", fmt.Errorf("the registry wants a password: %q", challenge)
	}
	response, err := get(ctx, realm+"?"+query.Encode(), "")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var granted struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	if json.NewDecoder(io.LimitReader(response.Body, largestManifest)).Decode(&granted) != nil ||
		response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s gave no token, and answered %s", realm, response.Status)
	}
	return cmp.Or(granted.Token, granted.AccessToken), nil
}
