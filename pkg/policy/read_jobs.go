package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/velero-policies/velero-policies/internal/printable"
)

var conditionKeys = []string{"jobPhase", "jobLabels", "jobOwnerKinds", "jobNames", "jobNamespaces", "jobAnnotations"}

func (r *reader) readJobRules(section value) {
	var catchAll *Place
	for item := range r.items(section) {
		rule := r.readJobRule(item)
		if catchAll != nil {
			r.warn(rule.Place, "this rule never applies, because %s matches every Job first", catchAll)
		} else if rule.matchesEveryJob() {
			catchAll = &rule.Place
		}
		r.sections.JobRules = append(r.sections.JobRules, rule)
	}
}

func (rule JobRule) matchesEveryJob() bool {
	missesPhase := slices.ContainsFunc(JobPhases(), func(phase JobPhase) bool { return !slices.Contains(rule.Phases, phase) })
	return (rule.Phases == nil || !missesPhase) &&
		len(rule.Labels)+len(rule.OwnerKinds)+len(rule.Names)+len(rule.Namespaces)+len(rule.Annotations) == 0
}

func (r *reader) readJobRule(item value) JobRule {
	rule := JobRule{Place: item.place()}
	if item.isNull() {
		r.fail(item, "Required value: the item is empty. Remove it, or give it an action whose type is %s", oneOf(JobActions()))
		return rule
	}
	keys, ok := r.object(item, "conditions", "action")
	if !ok {
		return rule
	}
	if conditions := keys["conditions"]; !conditions.isNull() {
		r.readConditions(conditions, &rule)
	}
	rule.Action = r.readAction(item, keys["action"])
	return rule
}

func (r *reader) readConditions(conditions value, rule *JobRule) {
	keys, _ := r.object(conditions, conditionKeys...)
	rule.Phases = readList(r, keys["jobPhase"], "give "+oneOf(JobPhases()), ParseJobPhase)
	rule.OwnerKinds = readList(r, keys["jobOwnerKinds"], "give a kind, such as CronJob", parseKind)
	rule.Names = readList(r, keys["jobNames"], "give a name or a glob", r.parseNameGlob)
	rule.Namespaces = readList(r, keys["jobNamespaces"], "give a name or a glob", r.parseNameGlob)
	rule.Labels = readMetadata(r, keys["jobLabels"], `write "" for a label that is empty`, parseLabelValue)
	rule.Annotations = readMetadata(r, keys["jobAnnotations"], `write "*" for any value`, r.parseGlob)
}

func (r *reader) readAction(rule, action value) JobAction {
	hint := "give " + oneOf(JobActions())
	missing := value{rule.Node, rule.path + ".action.type"}
	if action.isNull() {
		r.fail(missing, "Required value: %s", hint)
		return ""
	}
	if action.Kind == yaml.ScalarNode {
		r.fail(action, "Invalid value: write it as `action: {type: %s}`", printable.Text(shorten(action.Value)))
		return ""
	}
	keys, ok := r.object(action, "type")
	kind, given := keys["type"]
	if !given {
		if ok {
			r.fail(missing, "Required value: %s", hint)
		}
		return ""
	}
	parsed, _ := readOne(r, kind, hint, ParseJobAction)
	return parsed
}

// readMetadata reads a condition on labels or annotations.
func readMetadata[T any](r *reader, mapping value, hint string, convert func(string) (T, error)) map[string]T {
	if mapping.Node == nil {
		return nil
	}
	if mapping.isNull() || mapping.Kind == yaml.MappingNode && len(mapping.Content) == 0 {
		r.fail(mapping, "Required value: with no keys it could mean all Jobs or none. Remove it, or give a key and a value")
		return nil
	}
	converted := map[string]T{}
	for _, p := range r.unique(r.pairs(mapping)) {
		// Kubernetes, too, checks an annotation's key in lower case.
		if causes := validation.IsQualifiedName(strings.ToLower(p.key)); len(causes) > 0 {
			r.fail(p.at, "Invalid key: no Job can have it: %s", causes[0])
		}
		converted[p.key], _ = readOne(r, p.value, hint, convert)
	}
	return converted
}

func parseLabelValue(text string) (string, error) {
	if len(validation.IsValidLabelValue(text)) > 0 {
		return "", invalid(text, "no label can have this value, and labels are compared exactly, without globs")
	}
	return text, nil
}

func parseKind(text string) (string, error) {
	kind := strings.TrimSpace(text)
	if len(validation.IsDNS1035Label(strings.ToLower(kind))) > 0 {
		return "", invalid(text, "give the kind alone, such as CronJob")
	}
	return kind, nil
}

// parseNameGlob refuses what can match no name, since the Job that the rule
// was meant for would fall through to a later rule.
func (r *reader) parseNameGlob(text string) (glob.Glob, error) {
	pattern := strings.TrimSpace(text)
	isList := strings.Contains(pattern, ",") && !strings.Contains(pattern, "{")
	if pattern == "" || isList || pattern != strings.ToLower(pattern) || strings.ContainsAny(pattern, " /") || startsWithOperator(pattern) {
		return nil, invalid(text, "no name can match it. Give one name or glob, in lower case, or a list of them")
	}
	return r.parseGlob(pattern)
}

func oneOf[T ~string](values []T) string {
	return "one of " + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", values), "[]"), " ", ", ")
}
