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

	// LaterAuthorities has generations 1 and up. The fields above are generation 0.
	LaterAuthorities []Authorities `json:"laterAuthorities,omitempty"`
	// LaterServiceAccountKeys is like LaterAuthorities.
	LaterServiceAccountKeys []string `json:"laterServiceAccountKeys,omitempty"`
	// LaterSeeds is like LaterAuthorities.
	LaterSeeds []string `json:"laterSeeds,omitempty"`
}

// Authorities are one generation's CAs.
type Authorities struct {
	// Cluster is like [PKI.Cluster].
	Cluster KeyPair `json:"cluster"`
	// Etcd is like [PKI.Etcd].
	Etcd KeyPair `json:"etcd"`
	// FrontProxy is like [PKI.FrontProxy].
	FrontProxy KeyPair `json:"frontProxy"`
}

// KeyPair is a certificate and its private key.
type KeyPair struct {
	// Certificate is public.
	Certificate string `json:"certificate"`
	// Key is secret.
	Key string `json:"key"`
}
