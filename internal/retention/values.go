package retention

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	criuv1 "github.com/velero-policies/velero-policies/pkg/apis/criu/v1"
)

const notNegative = "must not be negative; 0 means no limit"

func (c *compiler) count(at *field.Path, rule string, value int64) limit[int64] {
	if value < 0 {
		c.invalid(at.Child(rule), value, notNegative)
	}
	return limit[int64]{value, rule, strconv.FormatInt(value, 10)}
}

func (c *compiler) size(at *field.Path, rule string, size criuv1.Size) limit[int64] {
	bytes, problem := parseSize(string(size))
	if problem != "" {
		c.invalid(at.Child(rule), string(size), problem)
	}
	return limit[int64]{bytes, rule, string(size)}
}

func (c *compiler) duration(at *field.Path, rule string, duration criuv1.Duration) limit[time.Duration] {
	if duration == "" {
		return limit[time.Duration]{}
	}
	parsed, err := model.ParseDuration(string(duration))
	if strings.HasPrefix(string(duration), "-") {
		c.invalid(at.Child(rule), string(duration), notNegative)
	} else if err != nil {
		c.invalid(at.Child(rule), string(duration), "must be whole numbers with units from y, w, d, h, m, s and ms, largest first, such as 7d or 1h30m")
	}
	return limit[time.Duration]{time.Duration(parsed), rule, string(duration)}
}

var (
	// sizeSyntax is the schema's pattern. Its bounds also keep from ParseQuantity the exponents that take it minutes.
	sizeSyntax = regexp.MustCompile(`^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$`)
	// sizeSlip takes apart such as 6, 500m, 10GB and "2 gib".
	sizeSlip = regexp.MustCompile(`(?i)^([0-9]{1,15}(?:\.[0-9]{1,9})?) ?([kmgt]?)(i?b?)$`)
)

// smallestSize is less than an empty tar archive. A limit below it would delete everything.
const smallestSize = 1000

func parseSize(text string) (bytes int64, problem string) {
	if text == "" {
		return 0, ""
	}
	quantity, err := resource.Quantity{}, resource.ErrFormatWrong
	if sizeSyntax.MatchString(text) {
		quantity, err = resource.ParseQuantity(text)
	}
	switch {
	case err != nil:
		return 0, explainSize(text)
	case quantity.CmpInt64(math.MaxInt64) >= 0:
		return 0, "is too large; 0 means no limit"
	case !quantity.IsZero() && quantity.Value() < smallestSize:
		return 0, "is smaller than any archive"
	}
	return quantity.Value(), ""
}

func explainSize(text string) string {
	slip := sizeSlip.FindStringSubmatch(text)
	switch {
	case strings.HasPrefix(text, "-"):
		return notNegative
	case slip == nil || slip[2] == "" && slip[3] != "":
		return "must be a size such as 500Mi or 2Gi"
	case slip[2] == "":
		return fmt.Sprintf("has no unit, so it means bytes: did you mean %sMi?", slip[1])
	case text == slip[1]+"m":
		return fmt.Sprintf("m means thousandths of a byte: did you mean %sMi?", slip[1])
	}
	return fmt.Sprintf("is not a Kubernetes quantity: did you mean %s%si?", slip[1], strings.ToUpper(slip[2]))
}
