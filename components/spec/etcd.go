package spec

import (
	"fmt"
	"strconv"
	"time"

	"github.com/lazuli-k8s/lazuli/internal/contract/naming"
)

// Etcd describes each member's data disk, and the backups of what is on them.
type Etcd struct {
	// DiskSizeGB is the size of each etcd disk, from 8. On Azure a larger disk is also faster. Default: 64.
	DiskSizeGB int `json:"diskSizeGB" change:"grows"`
	// QuotaGB is the size of the database at which etcd refuses writes, up to a quarter of the disk. Default: that
	// quarter, but no more than 8.
	QuotaGB int `json:"quotaGB" change:"restarts"`
	// ExtraArgs are etcd's flags, named without their dashes.
	ExtraArgs map[string]string `json:"extraArgs" change:"restarts"`
	// DiskSKU is the kind of disk. Default: Premium_LRS.
	DiskSKU DiskSKU `json:"diskSKU" change:"refused"`
	// Backup schedules copies to the state store.
	Backup Backup `json:"backup" change:"restarts"`
	// RestoreFrom puts the cluster back to a backup, and loses all that was written since.
	RestoreFrom RestoreFrom `json:"restoreFrom" change:"restores"`
}

// Backup schedules copies of etcd to the state store.
type Backup struct {
	// Every is from 30s to 24h. Default: 15m.
	Every time.Duration `json:"every"`
	// Keep is the age, from 1m to 8760h, at which a backup is deleted once there is a newer one. Default: 168h.
	Keep time.Duration `json:"keep"`
}

// RestoreFrom puts the cluster back to a backup, and loses all that was written since.
type RestoreFrom struct {
	// Backup names one, such as 20261225T101500Z. It is restored once for each attempt, so it may stay in the settings.
	Backup string `json:"backup"`
	// Attempt restores a backup again, if it is higher than in each earlier restore of that backup. Default: the first.
	Attempt int `json:"attempt" since:"3"`
}

// Resolve fills in defaults and checks every rule.
func (e Etcd) Resolve() (Etcd, error) { return resolved(e, "etcd", (*Etcd).resolve) }

func (e *Etcd) resolve(at place) {
	const day = 24 * time.Hour
	defaultTo(&e.DiskSizeGB, 64)
	at.key("diskSizeGB").between(e.DiskSizeGB, 8, 4095)
	if most := max(e.DiskSizeGB/4, 2); e.QuotaGB < 0 || e.QuotaGB > most {
		at.key("quotaGB").refuse(strconv.Itoa(e.QuotaGB), fmt.Sprintf(
			"the disk must also hold etcd's log and two copies; use a number from 1 to %d, or raise etcd.diskSizeGB", most))
	}
	checkFlags(at.key("extraArgs"), e.ExtraArgs, etcdFlags.MatchString)
	choose(at.key("diskSKU"), &e.DiskSKU, diskSKUs)
	resolveDuration(at.key("backup").key("every"), &e.Backup.Every, 15*time.Minute, 30*time.Second, day)
	resolveDuration(at.key("backup").key("keep"), &e.Backup.Keep, 7*day, time.Minute, 365*day)
	if _, ok := naming.BackupTime(e.RestoreFrom.Backup); !ok && e.RestoreFrom.Backup != "" {
		at.key("restoreFrom").key("backup").refuse(e.RestoreFrom.Backup,
			"give the name of a blob in the state store's container backups, such as 20261225T101500Z")
	}
	if attempt := e.RestoreFrom.Attempt; attempt != 0 && e.RestoreFrom.Backup == "" {
		at.key("restoreFrom").key("attempt").refuse(strconv.Itoa(attempt), "name the backup too, or remove this")
	} else if attempt != 0 {
		at.key("restoreFrom").key("attempt").between(attempt, 1, 9999)
	}
}
