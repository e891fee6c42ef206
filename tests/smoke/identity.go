package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const reader = `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: reader, annotations: {azure.workload.identity/client-id: %q}}}
---
apiVersion: v1
kind: Pod
metadata: {name: reader, labels: {azure.workload.identity/use: "true"}}
spec: {serviceAccountName: reader, terminationGracePeriodSeconds: 0, containers: [{name: reader, image: busybox, command: [sleep, "86400"]}]}
`

func (s stack) enableIdentity(ctx context.Context) error {
	args := []string{"config", "set-all", "--path"}
	for _, setting := range []string{
		"workloadIdentity.enabled=true",
		"workloadIdentity.identities.reader.namespace=default",
		"workloadIdentity.identities.reader.serviceAccount=reader",
		"nodePools.general.labels.smoke=third",
		"tags.smoke=third",
	} {
		args = append(args, "--plaintext=lazuli:cluster."+setting)
	}
	if err := s.pulumi(ctx, args...); err != nil {
		return err
	}
	return s.upTo(ctx, newer)
}

// checkIdentity signs in from this machine, since busybox's wget cannot be relied on for TLS.
func (s stack) checkIdentity(ctx context.Context) error {
	var identities map[string]struct{ ClientID string }
	output, err := s.command(ctx, "pulumi", "stack", "output", "workloadIdentities", "--json").Output()
	if err := cmp.Or(err, json.Unmarshal(output, &identities)); err != nil {
		return err
	}
	client := http.Client{Timeout: 30 * time.Second}
	// A new federated credential takes a while to work.
	return expect(ctx, "Entra ID", "a token", func() (string, error) {
		if err := s.apply(ctx, fmt.Sprintf(reader, identities["reader"].ClientID)); err != nil {
			return "", err
		}
		request, err := s.tokenRequest(ctx)
		if err != nil {
			return "", err
		}
		response, err := client.Do(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			return "a token", nil
		}
		refusal, err := io.ReadAll(response.Body)
		return "", cmp.Or(err, fmt.Errorf("%s: %s", response.Status, refusal))
	})
}

func (s stack) tokenRequest(ctx context.Context) (*http.Request, error) {
	printed, err := s.kubectl(ctx, "exec", "reader", "--", "sh", "-c",
		`echo "$AZURE_AUTHORITY_HOST$AZURE_TENANT_ID" "$AZURE_CLIENT_ID"; cat "$AZURE_FEDERATED_TOKEN_FILE"`)
	found := strings.Fields(printed)
	if err != nil || len(found) != 3 {
		return nil, cmp.Or(err, fmt.Errorf("the pod has %d of its tenant, its client ID and its token", len(found)))
	}
	form := url.Values{
		"grant_type":            {"client_credentials"},
		"scope":                 {"https://storage.azure.com/.default"},
		"client_id":             {found[1]},
		"client_assertion":      {found[2]},
		"client_assertion_type": {"urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, found[0]+"/oauth2/v2.0/token", strings.NewReader(form.Encode()))
	if err == nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request, err
}
