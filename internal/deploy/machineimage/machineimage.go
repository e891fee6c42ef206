// Package machineimage chooses the versions that machines are made from, and refuses an image that is gone.
//
// No fingerprint has a chosen version. So neither a withdrawal nor a lost record replaces a machine.
package machineimage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/contract/marketplace"
	"github.com/lazuli-k8s/lazuli/internal/deploy/noderelease"
)

// Need says what an update makes from an image.
type Need int

// The kinds of [Need].
const (
	NoMachine Need = iota
	// LostMembers is for an update that only makes control-plane VMs which are absent.
	LostMembers
	NewMachines
)

// Use is an image of the settings.
type Use struct {
	// Path is that of the setting, and Image its value.
	Path, Image string
	Need        Need
	// InSet is the version that a scale set has, if that exists already.
	InSet string
}

// Choice is what machines are made from.
type Choice struct {
	Image   string
	Warning string
}

// Record has the version that was chosen for each image which leaves it open, by the node release and the image.
type Record map[string]string

// Chooser serves one run of Pulumi, and looks nothing up twice.
type Chooser struct {
	Catalog marketplace.Catalog
	// HasImage looks up one that is given by its ID.
	HasImage func(ctx context.Context, id string) (bool, error)
	Release  noderelease.Release
	Now      time.Time

	record   Record
	statuses map[string]marketplace.Status
	newest   map[marketplace.URN]marketplace.URN
}

// Remember takes the versions that it has none for yet from an earlier update's record.
func (c *Chooser) Remember(earlier Record) {
	if c.record == nil {
		c.record = Record{}
	}
	for key, version := range earlier {
		c.record[key] = cmp.Or(c.record[key], version)
	}
}

func (c *Chooser) key(image string) string { return c.Release.Name + " " + image }

// RecordOf is what later updates are to remember of these images.
func (c *Chooser) RecordOf(images ...string) Record {
	record := Record{}
	for _, image := range images {
		if version := c.record[c.key(image)]; version != "" {
			record[c.key(image)] = version
		}
	}
	return record
}

// Choose only warns of an image that the update makes nothing from.
func (c *Chooser) Choose(ctx context.Context, use Use) (Choice, error) {
	choice, err := c.choose(ctx, use)
	switch {
	case errors.Is(err, marketplace.ErrNoVersion):
		err = use.problem("the marketplace of " + c.Catalog.Location + " has no version of it; give another image")
	case err != nil && use.Need != NoMachine:
		return choice, fmt.Errorf("%s: %w", use.Path, err)
	}
	if err != nil && use.Need == NoMachine {
		return Choice{Image: cmp.Or(use.InSet, use.Image), Warning: err.Error()}, nil
	}
	return choice, err
}

func (u Use) problem(remedy string) spec.Problems {
	return spec.Problems{{Path: u.Path, Value: u.Image, Remedy: remedy}}
}

func (c *Chooser) choose(ctx context.Context, use Use) (Choice, error) {
	if marketplace.IsLatest(use.Image) {
		return c.chooseVersion(ctx, use)
	}
	status, err := c.status(ctx, use.Image)
	switch {
	case err != nil:
		return Choice{}, err
	case status.IsGone && use.Need == LostMembers && c.Release.IsDefaultImage(use.Image):
		newest, err := c.newestOf(ctx, use.Image)
		return Choice{newest, use.problem(Describe(use.Image, status, c.Release)).Error()}, err
	case status.IsGone:
		return Choice{}, use.problem(Describe(use.Image, status, c.Release))
	case !status.GoesAt.IsZero():
		return Choice{use.Image, use.problem(Describe(use.Image, status, c.Release)).Error()}, nil
	}
	return Choice{Image: use.Image}, nil
}

func (c *Chooser) chooseVersion(ctx context.Context, use Use) (_ Choice, err error) {
	chosen := cmp.Or(use.InSet, c.record[c.key(use.Image)])
	var status marketplace.Status
	if _, isURN := marketplace.Parse(chosen); isURN && !marketplace.IsLatest(chosen) {
		status, err = c.status(ctx, chosen)
	}
	// The control plane looks after a set that exists.
	if err == nil && use.InSet == "" && (chosen == "" || !status.Lasts(c.Now)) {
		if chosen, err = c.newestOf(ctx, use.Image); err == nil {
			status, err = c.status(ctx, chosen)
		}
	}
	if err != nil {
		return Choice{}, err
	}
	if !marketplace.IsLatest(chosen) && marketplace.AreOfOneSKU(chosen, use.Image) {
		c.Remember(Record{c.key(use.Image): chosen})
	}
	if status == (marketplace.Status{}) {
		return Choice{Image: chosen}, nil
	}
	return Choice{chosen, use.problem(DescribeRenewed(chosen, status)).Error()}, nil
}

func (c *Chooser) status(ctx context.Context, image string) (status marketplace.Status, err error) {
	if known, isKnown := c.statuses[image]; isKnown {
		return known, nil
	}
	if urn, isURN := marketplace.Parse(image); isURN {
		status, err = c.Catalog.Status(ctx, urn)
	} else {
		var exists bool
		exists, err = c.HasImage(ctx, image)
		status.IsGone = !exists
	}
	if err != nil {
		return status, err
	}
	if c.statuses == nil {
		c.statuses = map[string]marketplace.Status{}
	}
	c.statuses[image] = status
	return status, nil
}

func (c *Chooser) newestOf(ctx context.Context, image string) (string, error) {
	sku, _ := marketplace.Parse(image)
	sku = sku.In(marketplace.Latest)
	if known, isKnown := c.newest[sku]; isKnown {
		return known.String(), nil
	}
	newest, err := c.Catalog.Newest(ctx, sku)
	if err != nil {
		return "", err
	}
	if c.newest == nil {
		c.newest = map[marketplace.URN]marketplace.URN{}
	}
	c.newest[sku] = newest
	return newest.String(), nil
}
