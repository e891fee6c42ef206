package chaos

import "time"

// Event is one line that the observer prints. It has one of the two.
type Event struct {
	Call   *Call   `json:",omitempty"`
	Report *Report `json:",omitempty"`
}

// Call is one read or write of a ConfigMap. No value is written twice.
type Call struct {
	Key, Value   string
	IsWrite      bool
	Began, Ended time.Time
	// Failed is set for a write that may take effect all the same. Reads that fail are left out.
	Failed bool
}

// Report is what a workload's process says each second, straight to the observer.
type Report struct {
	// Owner is the workload, and Process is new for each start.
	Owner, Process string
	// Line has reached the owner's volume.
	Line string
	// IsLast says that the process has been asked to stop.
	IsLast bool
	// Heard is set by the observer.
	Heard time.Time
}
