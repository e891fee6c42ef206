package nodeconfig

// PKI is the secret document from which members issue all other certificates. Values are PEM.
type PKI struct {
	// Cluster is the CA of the API server, its clients and the kubelets.
	Cluster KeyPair `json:"cluster"`
	// Etcd is the CA of etcd's members and clients.
	Etcd KeyPair `json:"etcd"`
	// FrontProxy is the CA with which the API server calls extension servers.
	FrontProxy KeyPair `json:"frontProxy"`
	// ServiceAccountKey signs service accounts' tokens.
	ServiceAccountKey string `json:"serviceAccountKey"`
	// Seed is a private key that signs nothing. The keys that encrypt Secrets and seal backups are derived from it.
	Seed string `json:"seed"`
}

// KeyPair is a certificate and its private key.
type KeyPair struct {
	// Certificate is public.
	Certificate string `json:"certificate"`
	// Key is secret.
	Key string `json:"key"`
}
