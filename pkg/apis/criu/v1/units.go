package v1

import "encoding/json"

// Size and Duration keep the text as it was written. A parsed quantity forgets
// whether 1000 had a unit, and one value that fails to parse would fail the
// decoding of a whole list of resources. The rules say "in [string]" because the
// API server prices "== string" beyond its budget.

// Size is a Kubernetes quantity of bytes, such as 500Mi or 2G. A bare number
// under a million is refused, since it was meant as megabytes.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^(0|[1-9][0-9]{6,18}|[0-9]{1,15}(\.[0-9]{1,9})?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2}))$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self == 0 || self >= 1000000",message="must be 0 or a positive size with a unit: for six megabytes write 6Mi, not 6"
type Size string

// Duration is a length of time in whole units from y, w, d, h, m, s and ms,
// largest first, such as 7d or 1h30m.
//
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:Pattern=`^(0|([0-9]{1,9}(y|w|d|h|m|s|ms)){1,7})$`
// +kubebuilder:validation:XValidation:rule="type(self) in [string] || self == 0",message="must be 0 or a positive duration with a unit, such as 12h or 7d"
type Duration string

// UnmarshalJSON accepts a string or a number.
func (s *Size) UnmarshalJSON(data []byte) error { return unmarshalText(data, (*string)(s)) }

// UnmarshalJSON accepts a string or a number.
func (d *Duration) UnmarshalJSON(data []byte) error { return unmarshalText(data, (*string)(d)) }

func unmarshalText(data []byte, text *string) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*text = number.String()
		return nil
	}
	return json.Unmarshal(data, text)
}
