package cloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
)

// Blobs is the blob service: Azurite keeps the data, and this checks the roles, which Azurite does not.
type Blobs struct {
	cloud   *Cloud
	azurite *url.URL
	client  *azblob.Client
	token   url.Values
	// created holds the Azurite containers made so far.
	created sync.Map
}

// NewBlobs fronts the one account of the Azurite at address.
func NewBlobs(c *Cloud, address, account, key string) (*Blobs, error) {
	credential, err := azblob.NewSharedKeyCredential(account, key)
	if err != nil {
		return nil, err
	}
	blobs := &Blobs{cloud: c, azurite: &url.URL{Scheme: "http", Host: address, Path: "/" + account}}
	if blobs.client, err = azblob.NewClientWithSharedKeyCredential(blobs.azurite.String(), credential, nil); err != nil {
		return nil, err
	}
	signed, err := sas.AccountSignatureValues{
		Version:       "2021-08-06",
		ExpiryTime:    time.Now().UTC().AddDate(10, 0, 0),
		Permissions:   "rwdlac",
		ResourceTypes: "co",
	}.SignWithSharedKey(credential)
	if err != nil {
		return nil, err
	}
	blobs.token, err = url.ParseQuery(signed.Encode())
	return blobs, err
}

const copySource = "x-ms-copy-source"

func (b *Blobs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	container, blob, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	admitted, err := b.admit(r, container, blob)
	var backing string
	switch {
	case err != nil:
	case isAboutContainer(r, blob):
		if err = b.cloud.serveContainer(w, r, admitted); err == nil {
			return
		}
	default:
		backing, err = b.backingContainer(r.Context(), admitted)
	}
	if err != nil {
		refusal := asError(err)
		w.Header().Set("x-ms-error-code", refusal.Code)
		w.Header().Set("Content-Type", "application/xml")
		w.WriteHeader(refusal.Status)
		_ = xml.NewEncoder(w).Encode(refusal) // The caller may have gone.
		return
	}
	proxy := httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) {
		query := r.URL.Query()
		maps.Copy(query, b.token)
		p.Out.URL, p.Out.Host = b.azurite.JoinPath(backing, blob), ""
		p.Out.URL.RawQuery = query.Encode()
		p.Out.Header.Del("Authorization")
		if source, copies := strings.CutPrefix(r.Header.Get(copySource), "https://"+r.Host+"/"+container); copies {
			p.Out.Header.Set(copySource, b.azurite.JoinPath(backing).String()+source)
		}
	}}
	proxy.ServeHTTP(w, r)
}

// backingContainer returns the Azurite container that holds this one's blobs. One made again starts empty.
func (b *Blobs) backingContainer(ctx context.Context, container *record) (string, error) {
	name := fmt.Sprintf("%x", sha256.Sum224([]byte(container.id+container.created.String())))
	create, _ := b.created.LoadOrStore(name, sync.OnceValue(func() error {
		_, err := b.client.CreateContainer(context.WithoutCancel(ctx), name, nil)
		return err
	}))
	return name, create.(func() error)()
}

// admit returns the container, if the caller may make this request of it.
func (b *Blobs) admit(r *http.Request, containerName, blob string) (*record, error) {
	c := b.cloud
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.outage.Blobs {
		return nil, refuse(http.StatusServiceUnavailable, "ServerBusy",
			"The sandbox was told to take the blob service away.")
	}
	account := c.storageAccount(strings.TrimSuffix(r.Host, BlobDomain))
	if account == nil {
		return nil, refuse(http.StatusNotFound, "ResourceNotFound", "There is no account at %s.", r.Host)
	}
	caller, err := c.authenticate(r, storageAudiences)
	if isSignedWithKey(r, account) {
		caller, err = deployer, nil
	}
	containerID := *account.ID + "/blobServices/default/containers/" + containerName
	isPublic := isPublicRead(r, account, get[armstorage.BlobContainer](c, &containerID), blob)
	if err != nil && !isPublic {
		return nil, err
	}
	if !c.passesFirewall(account, caller) {
		return nil, refuse(http.StatusForbidden, "AuthorizationFailure",
			"This request is not authorized to perform this operation.")
	}
	if slices.Contains(strings.Split(blob, "/"), "..") ||
		(blob == "" && r.Method != http.MethodGet && !isAboutContainer(r, blob)) {
		return nil, unsupported("this blob request")
	}
	if source := r.Header.Get(copySource); source != "" &&
		(!caller.owner || !strings.HasPrefix(source, "https://"+r.Host+"/"+containerName+"/")) {
		return nil, unsupported("copies other than the deployer's within one container")
	}
	action := map[string]string{http.MethodGet: "read", http.MethodHead: "read", http.MethodDelete: "delete"}[r.Method]
	actions := blobActions
	if isAboutContainer(r, blob) {
		actions = containerActions
	}
	switch allowKey := account.Properties.AllowSharedKeyAccess; {
	case caller.owner && allowKey != nil && !*allowKey: // The deployer always signs with the account's key.
		return nil, refuse(http.StatusForbidden, "KeyBasedAuthenticationNotPermitted",
			"Key based authentication is not permitted on this storage account.")
	case caller.owner, isPublic:
	case r.Header.Get("x-ms-version") < "2017-11-09":
		return nil, refuse(http.StatusForbidden, "AuthenticationFailed",
			"Bearer tokens need x-ms-version 2017-11-09 or later.")
	case c.authorize(caller, actions+cmp.Or(action, "write"), containerID) != nil:
		return nil, refuse(http.StatusForbidden, "AuthorizationPermissionMismatch",
			"This request is not authorized to perform this operation using this permission.")
	}
	container := c.find(containerID)
	if container == nil {
		return nil, refuse(http.StatusNotFound, "ContainerNotFound", "The specified container does not exist.")
	}
	return container, nil
}
