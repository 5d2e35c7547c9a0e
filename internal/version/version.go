// Package version tells this project's builds from stock Velero's.
package version

// Suffix ends the version of a binary that has the patches, as in v1.18.3-policies.
const Suffix = "-policies"

// Image is the image that this build was made for. The Makefile stamps it from
// IMAGE, and it is empty in a build that was given none.
var Image string
