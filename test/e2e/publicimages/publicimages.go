// Package publicimages names the images that the e2e suite and Tilt run beside ours.
package publicimages

// A cluster pulls these. The one-node cluster cannot, and packs stand-ins from local programs.
const (
	Busybox     = "busybox:1.37"
	S3          = "versity/versitygw:v1.8.0"
	AWSPlugin   = "velero/velero-plugin-for-aws:v1.14.3"
	StockVelero = "velero/velero:v1.18.3"
)
