package cloud

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/storage/armstorage/v2"
)

// isSignedWithKey checks a blob request's Shared Key signature.
func isSignedWithKey(r *http.Request, account *armstorage.Account) bool {
	lines := []string{r.Method}
	for _, name := range []string{
		"Content-Encoding", "Content-Language", "Content-Length", "Content-MD5", "Content-Type", "Date",
		"If-Modified-Since", "If-Match", "If-None-Match", "If-Unmodified-Since", "Range",
	} {
		switch {
		case name != "Content-Length":
			lines = append(lines, r.Header.Get(name))
		case r.ContentLength > 0:
			lines = append(lines, strconv.FormatInt(r.ContentLength, 10))
		default:
			lines = append(lines, "")
		}
	}
	sorted := func(values map[string][]string, prefix string) {
		names := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
			return strings.Compare(strings.ToLower(a), strings.ToLower(b))
		})
		for _, name := range names {
			if strings.HasPrefix(strings.ToLower(name), prefix) {
				lines = append(lines, strings.ToLower(name)+":"+strings.Join(values[name], ","))
			}
		}
	}
	sorted(r.Header, "x-ms-")
	lines = append(lines, "/"+*account.Name+r.URL.EscapedPath())
	sorted(r.URL.Query(), "")

	key, _ := base64.StdEncoding.DecodeString(*listKeys(account).Keys[0].Value) // It was encoded there.
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(strings.Join(lines, "\n")))
	return r.Header.Get("Authorization") == "SharedKey "+*account.Name+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
