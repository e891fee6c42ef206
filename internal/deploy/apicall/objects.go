package apicall

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// object is one of an add-on, as its program has declared it.
type object map[string]any

func (o object) text(path ...string) string {
	var value any = map[string]any(o)
	for _, key := range path {
		holder, _ := value.(map[string]any) // What is absent is empty.
		value = holder[key]
	}
	text, _ := value.(string)
	return text
}

func (o object) String() string {
	return strings.ToLower(o.text("kind")) + "/" + o.text("metadata", "name")
}

func (o object) path() string {
	path := "/apis/" + o.text("apiVersion")
	if o.text("apiVersion") == "v1" {
		path = "/api/v1"
	}
	if namespace := o.text("metadata", "namespace"); namespace != "" {
		path += "/namespaces/" + namespace
	}
	plural := strings.ToLower(o.text("kind")) + "s"
	if strings.HasSuffix(plural, "ss") {
		plural = strings.TrimSuffix(plural, "s") + "es"
	}
	return path + "/" + plural + "/" + o.text("metadata", "name")
}

// inspection compares add-ons with a cluster.
type inspection struct {
	kubeconfig string
	patience   time.Duration
	// restarts lets it delete the pods whose tokens are void.
	restarts bool
}

func (i inspection) get(ctx context.Context, path string, answer any) error {
	return get(ctx, i.kubeconfig, path, i.patience, answer)
}

// Damage says which of the add-ons' objects are gone, changed or not working, each with a remedy. It asks once.
func Damage(ctx context.Context, kubeconfig string, objects []map[string]any) ([]string, error) {
	return inspection{kubeconfig: kubeconfig, patience: time.Nanosecond}.run(ctx, objects)
}

// Mend is [Damage] for an update. It also restarts the pods of a service account that has been made again.
func Mend(ctx context.Context, kubeconfig string, objects []map[string]any) ([]string, error) {
	return inspection{kubeconfig: kubeconfig, patience: updatePatience, restarts: true}.run(ctx, objects)
}

func (i inspection) run(ctx context.Context, objects []map[string]any) ([]string, error) {
	each := func(look func(context.Context, object) (string, error)) ([]string, error) {
		found := make([]string, len(objects))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(8)
		for n, wanted := range objects {
			group.Go(func() (err error) {
				found[n], err = look(ctx, wanted)
				return err
			})
		}
		err := group.Wait()
		return slices.DeleteFunc(found, func(text string) bool { return text == "" }), err
	}
	// Pods fail for want of other objects, which are then the ones to name.
	if found, err := each(i.compare); err != nil || len(found) > 0 {
		return found, err
	}
	return each(i.checkWorkload)
}

func (i inspection) compare(ctx context.Context, wanted object) (string, error) {
	var live map[string]any
	err := i.get(ctx, wanted.path(), &live)
	if errors.Is(err, errNotFound) {
		return fmt.Sprintf("the add-ons' %s is gone; pulumi up --refresh makes it again", wanted), nil
	}
	if err != nil {
		return "", err
	}
	field, remedy := difference("", asStored(wanted), live), "pulumi up --refresh puts it back"
	if field == "" {
		return "", nil
	}
	// A refresh does not see what has been added. No object of these holds data.
	if isSelector(field) && slices.Contains([]string{"Deployment", "DaemonSet", "Service"}, wanted.text("kind")) {
		remedy = fmt.Sprintf("run kubectl -n %s delete %s, and then pulumi up --refresh",
			wanted.text("metadata", "namespace"), wanted)
	}
	return fmt.Sprintf("the add-ons' %s has been changed at %s; %s", wanted, field, remedy), nil
}

// isSelector is true of a field in which one more entry selects less.
func isSelector(path string) bool {
	return strings.HasSuffix(strings.ToLower(path), "selector") || strings.HasSuffix(path, ".matchExpressions")
}

// asStored turns a Secret's texts into what the API returns of them.
func asStored(wanted object) map[string]any {
	texts, hasTexts := wanted["stringData"].(map[string]any)
	if !hasTexts {
		return wanted
	}
	stored, data := maps.Clone(wanted), map[string]any{}
	for key := range texts {
		data[key] = base64.StdEncoding.EncodeToString([]byte(wanted.text("stringData", key)))
	}
	delete(stored, "stringData")
	stored["data"] = data
	return stored
}

// difference is the path of the first declared field that the live object does not have so. It passes over what a user
// may tune: annotations, containers' resources and the number of replicas.
func difference(path string, wanted, live any) string {
	switch wanted := wanted.(type) {
	case map[string]any:
		has, _ := live.(map[string]any) // What is absent is empty.
		if isSelector(path) && len(has) != len(wanted) {
			return path
		}
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if _, isList := wanted[key].([]any); key == "annotations" || key == "replicas" || (key == "resources" && !isList) {
				continue
			}
			name := key
			if strings.HasPrefix(key, "x_kubernetes_") {
				name = strings.ReplaceAll(key, "_", "-") // So the provider spells these.
			}
			if field := difference(path+"."+name, wanted[key], has[name]); field != "" {
				return field
			}
		}
	case []any:
		has, _ := live.([]any)
		if isSelector(path) && len(has) != len(wanted) {
			return path
		}
		// Others may add entries, which an update would not take away.
		for n, entry := range wanted {
			if !slices.ContainsFunc(has, func(other any) bool { return difference(path+"[]", entry, other) == "" }) {
				if n < len(has) {
					return difference(fmt.Sprintf("%s[%d]", path, n), entry, has[n])
				}
				return path
			}
		}
	case nil:
	default:
		// The API leaves out what is zero.
		if wanted != live && (live != nil || !reflect.ValueOf(wanted).IsZero()) {
			return path
		}
	}
	return ""
}
