package pki

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/golang-jwt/jwt/v5"
)

type tokenClaims struct {
	jwt.RegisteredClaims
	Kubernetes struct{ Pod struct{ UID string } } `json:"kubernetes.io"`
}

// ReadToken says which key has signed a service account's token, and for which pod. It checks nothing, and both are
// empty for any other text.
func ReadToken(token []byte) (keyID, podUID string) {
	var claims tokenClaims
	if parsed, _, err := jwt.NewParser().ParseUnverified(string(token), &claims); err == nil {
		keyID, _ = parsed.Header["kid"].(string)
	}
	return keyID, claims.Kubernetes.Pod.UID
}

// FindOtherTokens lists the files in which a kubelet has given its pods a token that this key has not signed.
func FindOtherTokens(podsDir, keyID string) (paths []string, err error) {
	pods, err := os.ReadDir(podsDir)
	for _, pod := range pods {
		volumes := filepath.Join(podsDir, pod.Name(), "volumes", "kubernetes.io~projected")
		err = errors.Join(err, filepath.WalkDir(volumes, func(path string, entry fs.DirEntry, err error) error {
			var content []byte
			if err == nil && entry.Type().IsRegular() {
				content, err = os.ReadFile(path)
			}
			if signer, owner := ReadToken(content); owner == pod.Name() && signer != keyID {
				paths = append(paths, path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil // Pods and their files come and go.
			}
			return err
		}))
	}
	return paths, err
}
