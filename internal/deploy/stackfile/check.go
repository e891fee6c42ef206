package stackfile

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lazuli-k8s/lazuli/components/spec"
	"github.com/lazuli-k8s/lazuli/internal/deploy/advice"
	"github.com/lazuli-k8s/lazuli/internal/deploy/arm"
	"github.com/lazuli-k8s/lazuli/internal/deploy/known"
	"github.com/lazuli-k8s/lazuli/internal/deploy/scalar"
)

// Settings parses the file's.
func (f File) Settings() (spec.Cluster, spec.Problems) {
	return Settings(f.Stack, f.Config[ClusterKey], f.Config[LocationKey])
}

// Check returns the file's problems, and apart from them those that only come of its secrets' not being readable.
func (f File) Check() (problems, unchecked spec.Problems) {
	settings, found := f.Settings()
	problems = f.ownProblems(settings)
	if f.Config[ClusterKey] == "" && len(problems) > 0 {
		return problems, nil // The rest would only be their effects.
	}
	for _, problem := range found {
		if problem.Value == scalar.Secret {
			unchecked = append(unchecked, problem)
		} else {
			problems = append(problems, problem)
		}
	}
	return problems, unchecked
}

// Hidden lists the problems that cannot be seen in what Pulumi hands to the program.
func (f File) Hidden() spec.Problems {
	settings, found := f.Settings()
	misread := slices.DeleteFunc(found, func(problem spec.Problem) bool {
		return !strings.HasPrefix(problem.Remedy, scalar.Misread)
	})
	return append(f.ownProblems(settings), misread...)
}

// ownProblems are those of the file, and not of the settings in it.
func (f File) ownProblems(settings spec.Cluster) spec.Problems {
	problems := slices.Clone(f.unread)
	for _, key := range slices.Sorted(maps.Keys(f.Config)) {
		if remedy := f.keyRemedy(key); remedy != "" {
			problems = append(problems, spec.Problem{Path: key, Remedy: remedy})
		}
	}
	if environment := f.Config[advice.EnvironmentKey]; !known.IsPublicCloud(environment) && environment != scalar.Secret {
		problems = append(problems, advice.AnotherCloud(advice.EnvironmentKey, environment))
	}
	for _, name := range slices.Sorted(maps.Keys(settings.NodePools)) {
		if password := settings.NodePools[name].Windows.AdminPassword; password != "" && password != scalar.Secret {
			path := "nodePools." + name + ".windows.adminPassword"
			problems = append(problems, spec.Problem{
				Path: path,
				Remedy: "the file has this in clear; set another with pulumi config set --secret --path " +
					ClusterKey + "." + path,
			})
		}
	}
	return problems
}

func (f File) keyRemedy(key string) string {
	isMissing := func(wanted string) bool {
		_, name, _ := strings.Cut(wanted, ":")
		return f.Config[wanted] == "" && (strings.HasSuffix(key, ":"+name) || known.Nearest(key, []string{wanted}) != "")
	}
	switch {
	case key == ClusterKey, key == LocationKey:
		return ""
	case isMissing(ClusterKey):
		return "the file has this key, but Lazuli reads its settings from " + ClusterKey + "; rename it"
	case isMissing(LocationKey):
		return "the file has this key, but Lazuli reads the region from " + LocationKey + "; rename it"
	case strings.HasPrefix(key, project+":"):
		return "there is no such setting; all of Lazuli's go under " + ClusterKey
	}
	return ""
}

var locationPattern = regexp.MustCompile(`^ *[A-Za-z][A-Za-z0-9 ]{1,39}$`)

// Settings parses the values of [ClusterKey] and [LocationKey]. The cluster's name defaults to the stack's, if that is
// given.
func Settings(stack, cluster, location string) (settings spec.Cluster, problems spec.Problems) {
	if !locationPattern.MatchString(location) {
		problems = append(problems, spec.Problem{
			Path:   LocationKey,
			Value:  location,
			Remedy: "name an Azure region, such as swedencentral",
		})
	} else if known.IsInAnotherCloud(arm.Location(location)) {
		problems = append(problems, advice.AnotherCloud(LocationKey, location))
	}
	if cluster == "" {
		return settings, append(problems, spec.Problem{
			Path:   ClusterKey,
			Remedy: "the stack's config lacks this key; give it the settings, such as {kubernetesVersion: 1.37.3}",
		})
	}
	settings, err := spec.Parse([]byte(cluster))
	found, _ := errors.AsType[spec.Problems](err)
	if problems = append(problems, found...); settings.Name != "" {
		return settings, problems
	}
	settings.Name = stack
	_, err = spec.Cluster{Name: stack}.Resolve()
	unnamed, _ := errors.AsType[spec.Problems](err)
	for _, problem := range unnamed {
		if problem.Path == "name" {
			problem.Remedy = "the stack's name cannot be the cluster's, so set this; " + problem.Remedy
			problems = append(problems, problem)
		}
	}
	return settings, problems
}
