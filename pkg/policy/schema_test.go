package policy

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const schemaFile = "../../config/policy.schema.json"

// beyondSchema matches the refusals that a schema cannot or does not make: those
// of the YAML itself, and of a name or glob that can match nothing.
var beyondSchema = regexp.MustCompile("Duplicate key|second YAML document|encoding|Only `except`|can have|can match|give the kind|not a glob|curly|takes globs|\"metadata.name\"")

func TestTheSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	require.NoError(t, err)
	check := func(text string) error {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			return err
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		require.NoError(t, err)
		return schema.Validate(document)
	}
	for name, text := range sameAsClean {
		assert.NoError(t, check(text), name)
	}
	for text := range refusals {
		if _, err := Read([]byte(text)); !beyondSchema.MatchString(err.Error()) {
			assert.Error(t, check(text), "the schema takes what the reader refuses with %q", err)
		}
	}
}

func TestTheSchemaOffersEveryKeyAndValue(t *testing.T) {
	offered := func(pointer string) (names []string) {
		schema, err := jsonschema.NewCompiler().Compile(schemaFile + "#" + pointer)
		require.NoError(t, err)
		for key := range schema.Properties {
			names = append(names, key)
		}
		if schema.Enum != nil {
			for _, value := range schema.Enum.Values {
				names = append(names, value.(string))
			}
		}
		return names
	}
	assert.ElementsMatch(t, topLevelKeys, offered(""))
	assert.ElementsMatch(t, conditionKeys, offered("/definitions/jobRule/properties/conditions"))
	assert.ElementsMatch(t, entryKeys, offered("/definitions/fieldEntry"))
	assert.Equal(t, oneOf(JobPhases()), oneOf(offered("/definitions/phase/anyOf/0")))
	assert.Equal(t, oneOf(JobActions()), oneOf(offered("/definitions/action/anyOf/0")))
}
