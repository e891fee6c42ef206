package nodeconfig

// Keys says which generation of each kind of key is in force. A cluster that has never rotated one has generation 0.
type Keys struct {
	// Admin is the generation of the administrator's certificate. Earlier ones are refused.
	Admin int `json:"admin,omitempty"`
	// Secrets is the generation of the seed that Secrets are to be stored under. The members get there by themselves.
	Secrets int `json:"secrets,omitempty"`
	// ServiceAccounts is for the key that signs tokens.
	ServiceAccounts Rotation `json:"serviceAccounts,omitzero"`
	// Authorities is for the three CAs.
	Authorities Rotation `json:"authorities,omitzero"`
}

// Rotation is how far one generation of a key has taken the place of another.
type Rotation struct {
	// From is the generation that goes. It is 0 once the phase is [Rotated].
	From int `json:"from,omitempty"`
	// To is the one that stays.
	To int `json:"to,omitempty"`
	// Phase says which of them is used.
	Phase Phase `json:"phase,omitempty"`
}

// Phase is a step of a [Rotation].
type Phase string

// The kinds of [Phase], in their order.
const (
	// Trusting takes both generations, and uses the former.
	Trusting Phase = "trusting"
	// Using takes both, and uses the new one.
	Using Phase = "using"
	// Rotated takes only the new one.
	Rotated Phase = ""
)
