package volumes

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/lazuli-k8s/lazuli/internal/contract/disk"
)

// Disks is implemented by [azure.Disks].
type Disks interface {
	Covers(id string) bool
	List(ctx context.Context) ([]disk.Disk, error)
	Retag(ctx context.Context, target disk.Disk, tags map[string]string) error
	Delete(ctx context.Context, target disk.Disk) error
}

// Keeper finishes the deletions of volumes and snapshots, which Azure refuses to the driver, and keeps their data until
// it expires. Its only records are tags in Azure, so a restore does not rewind them.
type Keeper struct {
	Client    kubernetes.Interface
	Disks     Disks
	Retention Retention

	// Findings are those of the last listing.
	Findings Findings
	listed   time.Time
}

// Findings are where Azure and the cluster differ.
type Findings struct {
	// Unclaimed counts the disks and snapshots that are kept although the cluster neither has nor has deleted them.
	Unclaimed int
	// Gone are those that the cluster has and Azure has not.
	Gone []disk.Entry
}

// RunOnce asks Azure once a minute, and at once if a deletion waits.
func (k *Keeper) RunOnce(ctx context.Context) error {
	users, err := listUsers(ctx, k.Client, k.Disks)
	if err != nil || (time.Since(k.listed) < time.Minute && !slices.ContainsFunc(users, user.waits)) {
		return err
	}
	disks, err := k.Disks.List(ctx)
	if err != nil {
		return err
	}
	k.listed = time.Now()
	found, usersOf := Findings{}, map[string][]user{}
	for _, each := range users {
		usersOf[disk.Key(each.ID)] = append(usersOf[disk.Key(each.ID)], each)
	}
	hasExpired := k.Retention.check(ctx)
	for _, each := range disks {
		unclaimed, failure := k.follow(ctx, each, usersOf[disk.Key(each.ID)], hasExpired)
		if err = errors.Join(err, failure); unclaimed {
			found.Unclaimed++
		}
	}
	for _, each := range withoutData(users, disks) {
		if each.waits() {
			err = errors.Join(err, each.finish(ctx))
		} else if !each.isDeleted {
			found.Gone = append(found.Gone, each.Entry)
		}
	}
	k.Findings = found
	return err
}

// Gone lists the disks and snapshots that the cluster has and Azure has not.
func Gone(ctx context.Context, client kubernetes.Interface, group Disks) (gone []disk.Entry, err error) {
	users, usersErr := listUsers(ctx, client, group)
	disks, disksErr := group.List(ctx)
	for _, each := range withoutData(users, disks) {
		gone = append(gone, each.Entry)
	}
	return gone, errors.Join(usersErr, disksErr)
}

func withoutData(users []user, disks []disk.Disk) []user {
	present := map[string]bool{}
	for _, each := range disks {
		present[disk.Key(each.ID)] = true
	}
	return slices.DeleteFunc(slices.Clone(users), func(each user) bool { return present[disk.Key(each.ID)] })
}

// follow brings one disk or snapshot into line with those that name it.
func (k *Keeper) follow(
	ctx context.Context, target disk.Disk, users []user, hasExpired func(disk.Disk) (bool, error),
) (unclaimed bool, err error) {
	_, isDeleted := target.Deleted()
	switch {
	case len(users) > 0:
		return false, k.followUsers(ctx, target, users)
	case isDeleted:
		expired, err := hasExpired(target)
		if !expired || target.ManagedBy != "" {
			return false, err
		}
		// The list of users may be old by now, since each deletion takes a while.
		users, err := listUsers(ctx, k.Client, k.Disks)
		if err != nil || slices.ContainsFunc(users, func(each user) bool { return disk.Key(each.ID) == disk.Key(target.ID) }) {
			return false, err
		}
		slog.Info("removing the data of a deleted volume or snapshot", "name", target.Name, "owner", target.Owner())
		return false, k.Disks.Delete(ctx, target)
	case !target.IsVolume() || time.Since(target.Properties.TimeCreated) < time.Minute: // The driver makes the disk first.
		return false, nil
	case target.Tags[disk.UnclaimedTag] == "":
		err = k.mark(ctx, target, disk.UnclaimedTag)
	}
	return true, err
}

func (k *Keeper) followUsers(ctx context.Context, target disk.Disk, users []user) error {
	if slices.ContainsFunc(users, func(each user) bool { return !each.isDeleted }) {
		return errors.Join(k.mark(ctx, target, ""), finishAll(ctx, users))
	}
	if !slices.ContainsFunc(users, user.waits) {
		return nil
	}
	slog.Info("keeping the data of a deleted volume or snapshot", "name", target.Name, "owner", users[0].Owner)
	// The tag comes first, or the data would be kept for ever.
	if err := k.mark(ctx, target, disk.DeletedTag); err != nil {
		return err
	}
	k.listed = time.Time{} // It may expire at once.
	return finishAll(ctx, users)
}

func finishAll(ctx context.Context, users []user) (err error) {
	for _, each := range users {
		if each.waits() {
			err = errors.Join(err, each.finish(ctx))
		}
	}
	return err
}

// mark leaves one of Lazuli's two tags, or with "" neither.
func (k *Keeper) mark(ctx context.Context, target disk.Disk, tag string) error {
	tags := map[string]string{}
	maps.Copy(tags, target.Tags)
	delete(tags, disk.DeletedTag)
	delete(tags, disk.UnclaimedTag)
	if tag != "" {
		tags[tag] = time.Now().UTC().Format(time.RFC3339)
	}
	if maps.Equal(tags, target.Tags) {
		return nil
	}
	return k.Disks.Retag(ctx, target, tags)
}
