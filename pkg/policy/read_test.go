package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const cleanFile = `version: v1
jobRestorePolicies:
- conditions:
    jobPhase: [completed]
    jobLabels: {critical: "true", build: "010", version: "1.10"}
  action: {type: restore-paused}
- action: {type: restore-paused}
fieldSelectorPolicies:
- groupResource: {group: "", resource: pods}
  fieldSelectors:
    metadata.name: [web, db]
    spec.hostNetwork: ["true"]
  except: {status.phase: [Failed]}
`

var cleanSections = Sections{
	JobRules: []JobRule{
		{Phases: []JobPhase{JobCompleted}, Labels: map[string]string{"critical": "true", "build": "010", "version": "1.10"}, Action: RestorePaused},
		{Action: RestorePaused},
	},
	FieldEntries: []FieldEntry{{
		Resource: "pods",
		Fields:   []FieldValues{{"metadata.name", []string{"web", "db"}}, {"spec.hostNetwork", []string{"true"}}},
		Except:   []FieldValues{{"status.phase", []string{"Failed"}}},
	}},
	BackupOnly: []string{"fieldSelectorPolicies"},
	present:    true,
}

func utf16(text string, order unicode.Endianness) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return encoded
}

func edited(pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(cleanFile, pairs[i]) {
			panic("the clean file has no " + pairs[i])
		}
	}
	return strings.NewReplacer(pairs...).Replace(cleanFile)
}

// sameAsClean holds cleanFile as people and their editors write it.
var sameAsClean = map[string]string{
	"clean":                   cleanFile,
	"BOM":                     "\ufeff" + cleanFile,
	"CRLF":                    edited("\n", "\r\n"),
	"UTF-16 from PowerShell":  utf16(edited("\n", "\r\n"), unicode.LittleEndian),
	"UTF-16, big-endian":      utf16(cleanFile, unicode.BigEndian),
	"comments":                "# für die Nacht\n" + edited("\n", " # why\n"),
	"leading ---":             "# title\n---\n" + cleanFile,
	"trailing ---":            cleanFile + "---\n# nothing\n",
	"no final newline":        strings.TrimSpace(cleanFile),
	"indented":                "  " + edited("\n", "\n  "),
	"single quotes":           edited(`"`, `'`),
	"unquoted values":         edited(`"true"`, "true", `"010"`, "010", `"1.10"`, "1.10"),
	"one value for a list":    edited("[completed]", "completed", `["true"]`, "true", "[Failed]", "Failed"),
	"letter case and spaces":  edited("[completed]", `[" Completed "]`, "restore-paused", "Restore-Paused"),
	"empty conditions":        edited("- action:", "- conditions: {}\n  action:"),
	"null conditions":         edited("- action:", "- conditions:\n    # all\n  action:"),
	"core group left out":     edited(`group: "", `, ""),
	"an anchor":               edited("  action: {", "  action: &a {", "- action: {type: restore-paused}", "- action: *a"),
	"a merge key":             edited("- conditions:", "- &r\n  conditions:", "- action: {type: restore-paused}", "- {<<: *r, conditions: }"),
	"merged fields give way":  edited("  fieldSelectors:\n", "  fieldSelectors:\n    <<: [{metadata.name: other}, {metadata.name: more}]\n"),
	"a repeated field":        edited("metadata.name: [web, db]", "metadata.name: web\n    metadata.name: db\n    metadata.name: web"),
	"fields in the entry":     edited("  fieldSelectors:\n", "", "    metadata.name: [web, db]", "  metadata.name: web\n  metadata.name: db", "    spec.", "  spec."),
	"fields in both places":   edited("  fieldSelectors:\n    metadata.name: [web, db]", "  metadata.name: web\n  fieldSelectors:\n    metadata.name: db"),
	"stock's section is null": cleanFile + "volumePolicies:\n  # none yet\n",
	"JSON with tabs": `{
	"version": "v1",
	"jobRestorePolicies": [
		{"conditions": {"jobPhase": ["completed"], "jobLabels": {"critical": true, "build": "010", "version": 1.10}}, "action": {"type": "restore-paused"}},
		{"conditions": null, "action": {"type": "restore-paused"}}
	],
	"fieldSelectorPolicies": [{
		"groupResource": {"resource": "pods"},
		"fieldSelectors": {"metadata.name": ["web", "db"], "spec.hostNetwork": true},
		"except": {"status.phase": "Failed"}
	}]
}`,
}

func TestFilesAsPeopleSaveThemReadAsTheCleanFile(t *testing.T) {
	for name, text := range sameAsClean {
		t.Run(name, func(t *testing.T) {
			sections, err := Read([]byte(text))
			require.NoError(t, err)
			for i := range sections.JobRules {
				sections.JobRules[i].Place = Place{}
			}
			for i := range sections.FieldEntries {
				sections.FieldEntries[i].Place = Place{}
			}
			assert.Equal(t, cleanSections, sections)
		})
	}
}

func rule(text string) string { return "version: v1\njobRestorePolicies:\n- " + text + "\n" }

func conditions(text string) string { return rule("action: {type: skip}\n  conditions:\n    " + text) }

func entry(text string) string {
	return "version: v1\nfieldSelectorPolicies:\n- groupResource: {resource: pods}\n  " + text + "\n"
}

func TestEachSettingKnowsItsPlace(t *testing.T) {
	sections, err := Read([]byte(cleanFile))
	require.NoError(t, err)
	assert.Equal(t, "jobRestorePolicies[1] (line 7)", sections.JobRules[1].Place.String())
	assert.Equal(t, "fieldSelectorPolicies[0] (line 9)", sections.FieldEntries[0].Place.String())
}

func TestConditionsTakeGlobs(t *testing.T) {
	sections, err := Read([]byte(conditions(`{jobNames: "migrate-*", jobNamespaces: [shop, "team-?"], jobAnnotations: {helm.sh/hook: "*"}, jobOwnerKinds: " CronJob"}`)))
	require.NoError(t, err)
	read := sections.JobRules[0]
	assert.True(t, read.Names[0].Match("migrate-7"))
	assert.False(t, read.Names[0].Match("payout"))
	assert.True(t, read.Namespaces[0].Match("shop"))
	assert.False(t, read.Namespaces[0].Match("shop-eu"))
	assert.True(t, read.Namespaces[1].Match("team-a"))
	assert.True(t, read.Annotations["helm.sh/hook"].Match("post-install,post-upgrade"))
	assert.Equal(t, []string{"CronJob"}, read.OwnerKinds)
}

func TestFieldValuesStayAsTyped(t *testing.T) {
	sections, err := Read([]byte(entry(`type: ["", "a,b=c\\d\n", True, 0x1F, 2024-01-02, " x "]`)))
	require.NoError(t, err)
	assert.Equal(t, []FieldValues{{"type", []string{"", "a,b=c\\d\n", "True", "0x1F", "2024-01-02", " x "}}}, sections.FieldEntries[0].Fields)
}

func TestRulesBehindACatchAllAreWarnedOf(t *testing.T) {
	const later = "- action: {type: restore-as-is}\n"
	for text, want := range map[string][]string{
		rule("action: {type: skip}") + later:                                  {"jobRestorePolicies[1] (line 4): this rule never applies, because jobRestorePolicies[0] (line 3) matches every Job first"},
		conditions("jobPhase: [completed, failed, running, pending]") + later: {"jobRestorePolicies[1] (line 6): this rule never applies, because jobRestorePolicies[0] (line 3) matches every Job first"},
		conditions("jobPhase: [completed, failed, running]") + later:          nil,
		conditions("jobNames: a") + later:                                     nil,
	} {
		sections, err := Read([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, sections.Warnings)
	}
}

// refusals maps a bad file to what its one problem must say.
var refusals = map[string]string{
	"":                              "the file is empty",
	"```yaml\n" + cleanFile + "```": "line 1 is a Markdown code fence",
	edited("version: v1", "version:\u00a0v1"):  "line 1 has a no-break space",
	edited("[Failed]", "“Failed”"):             "a curly quote",
	edited("[Failed]", "Failed\u200b"):         `"Failed\u200b": it has a curly quote or an invisible character`,
	"- version: v1":                            "the file (line 1): Invalid value: must be a map",
	"jobRestorePolicies: []":                   "add `version: v1`",
	"version: V1\njobRestorePolicies:":         `version (line 1): Unsupported value: "V1"`,
	"version: v1\njobRestorePolicy: []":        `jobRestorePolicy (line 2): Unknown key: did you mean "jobRestorePolicies"?`,
	"version: v1\nJobRestorePolicies:":         `did you mean "jobRestorePolicies"?`,
	"version: v1\nvolumePolices: []":           `did you mean "volumePolicies"?`,
	"version: v1\njobRestorePolicies: x":       "jobRestorePolicies (line 2): Invalid value: must be a list",
	cleanFile + "jobRestorePolicies:":          "jobRestorePolicies (line 14): Duplicate key: line 2 has it too",
	cleanFile + "---\nversion: v1":             "(line 15): a second YAML document",
	"version: v1\n---\n" + cleanFile:           "(line 3): a second YAML document",
	edited("    jobPhase", "\tjobPhase"):       "line 4 is indented with a tab",
	utf16("version: v1", unicode.LittleEndian): "save it in that encoding",

	rule(""):                                         `jobRestorePolicies[0] (line 3): Required value: the item is empty. Remove it, or give it an action whose type is one of "skip", "restore-paused", "restore-as-is", "restore-finished"`,
	rule("conditions: {}"):                           `jobRestorePolicies[0].action.type (line 3): Required value: give one of "skip", `,
	rule("action: {}"):                               "action.type (line 3): Required value",
	rule("action: skip"):                             "write it as `action: {type: skip}`",
	rule("action: {type: pause}"):                    `action.type (line 3): Unsupported value: "pause": supported values: "skip", `,
	rule("action: {type: [skip]}"):                   "must be one value",
	rule("action: {type: skip, type: skip}"):         "Duplicate key",
	rule("action: {type: skip}\n  jobPhase: failed"): "jobPhase (line 4): Unknown key: the keys here are conditions, action",

	conditions("jobPhases: [failed]"):            `conditions.jobPhases (line 5): Unknown key: did you mean "jobPhase"?`,
	conditions("jobphase: [failed]"):             `did you mean "jobPhase"?`,
	conditions("- jobPhase: failed"):             "conditions (line 5): Invalid value: must be a map",
	conditions("jobPhase: []"):                   "an empty list could mean all or none",
	conditions("jobPhase:"):                      `jobPhase (line 5): Required value: give one of "completed", `,
	conditions("jobPhase:\n    - failed\n    -"): `jobPhase[1] (line 7): Required value: give one of "completed", `,
	conditions("jobPhase: [Succeeded]"):          `jobPhase[0] (line 5): Unsupported value: "Succeeded": supported values: "completed", "failed", "running", "pending"`,
	conditions("jobPhase: failed, running"):      "Unsupported value",
	conditions("jobLabels:"):                     "could mean all Jobs or none",
	conditions("jobLabels: {}"):                  "could mean all Jobs or none",
	conditions("jobLabels: app=web"):             "must be a map",
	conditions("jobLabels: {app: }"):             `write "" for a label that is empty`,
	conditions("jobLabels: {app: a, app: b}"):    "Duplicate key",
	conditions("jobLabels: {app: web-*}"):        "without globs",
	conditions("jobLabels: {a b: c}"):            "no Job can have it",
	conditions("jobOwnerKinds: batch/CronJob"):   "give the kind alone",
	conditions("jobNames: Migrate"):              "in lower case",
	conditions("jobNames: a,b"):                  "or a list of them",
	conditions(`jobNames: "!pay"`):               "no name can match it",
	conditions(`jobNamespaces: "team-{a"`):       "not a glob",
	conditions("jobAnnotations: {a: }"):          `write "*" for any value`,
	conditions("jobAnnotations:\n      a: *"):    "line 6 has a value that starts with *: put it in quotes",

	"version: v1\nfieldSelectorPolicies:\n-":                          "fieldSelectorPolicies[0] (line 3): Required value: the item is empty",
	"version: v1\nfieldSelectorPolicies: [pods]":                      "must be a map",
	"version: v1\nfieldSelectorPolicies: [type: a]":                   "groupResource (line 2): Required value",
	"version: v1\nfieldSelectorPolicies: [groupResource: pods]":       "groupResource (line 2): Required value",
	"version: v1\nfieldSelectorPolicies: [groupResource: {group: a}]": "groupResource.resource (line 2): Required value",
	entry("fieldSelector: {type: a}"):                                 `did you mean "fieldSelectors"?`,
	entry("fieldSelectors: type=a"):                                   "must be a map",
	entry("spec.nodeName:"):                                           `spec.nodeName (line 4): Required value: give a value, or "" to select where the field is unset`,
	entry("status.phase: []"):                                         "an empty list could mean all or none",
	entry("status.phase!: Failed"):                                    "put the field under `except`",
	entry("type!: Opaque"):                                            "put the field under `except`",
	entry(`status.phase: "!=Failed"`):                                 "put the field under `except`",
	entry("status.phase: ==Failed"):                                   "give the value alone",
	entry("status.phase: != Failed"):                                  "Only `except`",
	entry("status.phase: !Failed"):                                    "Only `except`",
	entry(`fieldSelectors: {"a,b": c}`):                               "must be the path of a field",
	entry("fieldSelectors: {metadata: {name: a}}"):                    "must be one value",
	entry("metadata.Name: a"):                                         `did you mean "metadata.name"?`,
	entry("metadata.name: *.example.com"):                             "line 4 has a value that starts with *",
	entry(`metadata.name: "[a"`):                                      "not a glob",
	entry("except: {metadata.namespace: kube-*}"):                     "only metadata.name takes globs",
	entry("except:\n  status.phase: Failed"):                          "except (line 4): Required value: indent one field under it",
	entry("except: {metadata.name: a, metadata.namespace: b}"):        "it takes one field",
}

func TestABadFileIsRefusedWithPlaceAndCause(t *testing.T) {
	for text, want := range refusals {
		sections, err := Read([]byte(text))
		if assert.ErrorContains(t, err, want, text) {
			assert.NotContains(t, err.Error(), "\n", "one slip is one problem in:\n%s", text)
		}
		assert.Zero(t, sections)
	}
}

func TestAllProblemsAreReportedAtOnceInTheOrderOfTheirLines(t *testing.T) {
	_, err := Read([]byte(`version: v1
fieldSelectorPolicies:
- groupResource: {resource: pods}
  fieldSelectors: {status.phase: "!=Failed"}
jobRestorePolicies:
- conditions: {jobPhase: [Succeeded]}
  action: {type: skip}
- conditions: {labels: {team: billing}}
  action: {type: restore-as-is}
`))
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 3)
	assert.Regexp(t, `\(line 4\).*except`, lines[0])
	assert.Regexp(t, `\(line 6\).*"completed", "failed", "running", "pending"`, lines[1])
	assert.Regexp(t, `\(line 8\).*"jobLabels"`, lines[2])
}

func TestMessagesQuoteWhatCouldSteerATerminal(t *testing.T) {
	_, err := Read([]byte(conditions(fmt.Sprintf(`{"\e[2J": a, jobPhase: "\e]0;%s"}`, strings.Repeat("x", 5000)))))
	require.ErrorContains(t, err, `conditions.\x1b[2J`)
	assert.NotContains(t, err.Error(), "\x1b")
	assert.Less(t, len(err.Error()), 600)
}
