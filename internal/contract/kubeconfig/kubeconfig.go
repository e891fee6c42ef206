// Package kubeconfig describes a kubeconfig with one context. Users' programs import it, so it
// does without client-go.
package kubeconfig

import "sigs.k8s.io/yaml"

// File marshals to a kubeconfig by its JSON tags.
type File struct {
	APIVersion     string  `json:"apiVersion"`
	Kind           string  `json:"kind"`
	Clusters       []named `json:"clusters"`
	Users          []named `json:"users"`
	Contexts       []named `json:"contexts"`
	CurrentContext string  `json:"current-context"`
}

// Cluster is an API server and its CA, given by path or by content.
type Cluster struct {
	Server string `json:"server"`
	CAPath string `json:"certificate-authority,omitempty"`
	CA     []byte `json:"certificate-authority-data,omitempty"`
}

// User is a client certificate and its key, given by path or by content, or else a program that signs in.
type User struct {
	CertificatePath string `json:"client-certificate,omitempty"`
	KeyPath         string `json:"client-key,omitempty"`
	Certificate     []byte `json:"client-certificate-data,omitempty"`
	Key             []byte `json:"client-key-data,omitempty"`
	Exec            *Exec  `json:"exec,omitempty"`
}

// Exec is a credential plugin.
type Exec struct {
	APIVersion      string   `json:"apiVersion"`
	Command         string   `json:"command"`
	Args            []string `json:"args"`
	InteractiveMode string   `json:"interactiveMode"`
	InstallHint     string   `json:"installHint"`
}

type context struct {
	Cluster string `json:"cluster"`
	User    string `json:"user"`
}

type named struct {
	Name    string   `json:"name"`
	Cluster *Cluster `json:"cluster,omitempty"`
	User    *User    `json:"user,omitempty"`
	Context *context `json:"context,omitempty"`
}

// New gives cluster, user and context one name, so that several clusters' files merge.
func New(name string, cluster Cluster, user User) File {
	return File{
		APIVersion:     "v1",
		Kind:           "Config",
		CurrentContext: name,
		Clusters:       []named{{Name: name, Cluster: &cluster}},
		Users:          []named{{Name: name, User: &user}},
		Contexts:       []named{{Name: name, Context: &context{Cluster: name, User: name}}},
	}
}

// AuthorityOf returns the CAs that a kubeconfig of one cluster trusts, in PEM, or nothing.
func AuthorityOf(content string) string {
	var file File
	if yaml.Unmarshal([]byte(content), &file) != nil || len(file.Clusters) != 1 {
		return ""
	}
	return string(file.Clusters[0].Cluster.CA)
}
