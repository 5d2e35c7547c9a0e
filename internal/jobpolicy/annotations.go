package jobpolicy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/velero-policies/velero-policies/pkg/policy"
)

// GeneralAnnotation on a Restore names the action for Jobs of any phase.
const GeneralAnnotation = "velero.io/job-restore-policy"

// PhaseAnnotation returns the annotation that names the action for one phase.
func PhaseAnnotation(phase policy.JobPhase) string {
	return GeneralAnnotation + "-" + string(phase)
}

// IsAnnotation reports whether key is one of our annotations, or is meant as one.
func IsAnnotation(key string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(key)), GeneralAnnotation)
}

// ParseAnnotations returns the actions that a Restore's annotations name, by
// key, and one error for each annotation that is wrong.
func ParseAnnotations(annotations map[string]string) (map[string]policy.JobAction, []error) {
	known := []string{GeneralAnnotation}
	for _, phase := range policy.JobPhases() {
		known = append(known, PhaseAnnotation(phase))
	}

	actions := map[string]policy.JobAction{}
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if !IsAnnotation(key) {
			continue
		}
		if !slices.Contains(known, key) {
			errs = append(errs, fmt.Errorf("annotation %q is unknown: the Job policy annotations are %s", key, strings.Join(known, ", ")))
			continue
		}
		action, err := policy.ParseJobAction(annotations[key])
		if err != nil {
			errs = append(errs, fmt.Errorf("annotation %s: %w", key, err))
			continue
		}
		actions[key] = action
	}
	return actions, errs
}

// AddShorthand adds to annotations what a --job-restore-policy value stands
// for: ACTION and PHASE=ACTION items, separated by commas. It refuses to
// change an annotation that is there already.
func AddShorthand(annotations map[string]string, value string) error {
	var errs []error
	for item := range strings.SplitSeq(value, ",") {
		key, action, err := parseShorthandItem(item)
		if err != nil {
			errs = append(errs, fmt.Errorf("%q: %w", item, err))
			continue
		}
		if earlier, ok := annotations[key]; ok {
			if parsed, err := policy.ParseJobAction(earlier); err != nil || parsed != action {
				errs = append(errs, fmt.Errorf("%q: %s is already set to %q", item, key, earlier))
				continue
			}
		}
		annotations[key] = string(action)
	}
	return errors.Join(errs...)
}

func parseShorthandItem(item string) (key string, action policy.JobAction, err error) {
	key = GeneralAnnotation
	if phaseText, actionText, ok := strings.Cut(item, "="); ok {
		phase, err := policy.ParseJobPhase(phaseText)
		if err != nil {
			return "", "", fmt.Errorf("phase: %w", err)
		}
		key, item = PhaseAnnotation(phase), actionText
	}
	if action, err = policy.ParseJobAction(item); err != nil {
		return "", "", fmt.Errorf("action: %w", err)
	}
	return key, action, nil
}
