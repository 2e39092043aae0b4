package main

import (
	"cmp"
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"reanchor/internal/agent"
	"reanchor/internal/brief/handoff"
	"reanchor/internal/brief/memory"
	"reanchor/internal/brief/recall"
	"reanchor/internal/report"
	"reanchor/internal/setup/audit"
	"reanchor/internal/setup/doctor"
	"reanchor/internal/testkit/fixture"
	"reanchor/internal/work/check"
	"reanchor/internal/work/restore"
)

const surfaceList = "testdata/surface.txt"

func TestReleasedCommandsFlagsAndFieldsRemain(t *testing.T) {
	fixture.Promised(t, surfaceList, slices.Concat(commandSurface(t), configSurface(t), jsonSurface()))
}

// commandSurface lists each subcommand, and each flag with whether it takes a value.
func commandSurface(t *testing.T) (lines []string) {
	root := rootCommand()
	root.InitDefaultVersionFlag()
	root.InitDefaultCompletionCmd()
	for _, cmd := range visibleCommands(root) {
		path := cmd.CommandPath()
		lines = append(lines, "command "+path)
		for _, alias := range cmd.Aliases {
			lines = append(lines, "command "+cmd.Parent().CommandPath()+" "+alias)
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			value := ""
			if flag.NoOptDefVal == "" {
				value = " VALUE"
			}
			lines = append(lines, "flag "+path+" --"+flag.Name+value)
			if flag.Shorthand != "" {
				lines = append(lines, "flag "+path+" -"+flag.Shorthand+value)
			}
		})
		if name := strings.TrimPrefix(path, "reanchor "); cmd.Flags().Lookup("json") != nil && jsonOutputs()[name] == nil {
			t.Errorf("%s has --json, and is missing from jsonOutputs", path)
		}
	}
	return lines
}

func visibleCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, sub := range root.Commands() {
		if !sub.Hidden {
			all = append(all, visibleCommands(sub)...)
		}
	}
	return all
}

// schemaNode is a part of the configuration's schema, which another test keeps true to the code.
type schemaNode struct {
	Properties map[string]schemaNode
	Items      *schemaNode
}

func configSurface(t *testing.T) (lines []string) {
	var root schemaNode
	fixture.Must(t, json.Unmarshal([]byte(fixture.ReadFile(t, "../../docs/config.schema.json")), &root))
	var visit func(prefix string, node schemaNode)
	visit = func(prefix string, node schemaNode) {
		if node.Items != nil {
			node = *node.Items
		}
		for _, key := range slices.Sorted(maps.Keys(node.Properties)) {
			lines = append(lines, "key "+prefix+key)
			visit(prefix+key+".", node.Properties[key])
		}
	}
	visit("", root)
	return lines
}

// jsonOutputs has a value of each type that a command prints under --json. released-journal.txtar checks them against
// real output.
func jsonOutputs() map[string][]any {
	facts := []any{memory.View{}}
	return map[string][]any{
		"audit":      {audit.Report{}},
		"brief":      {briefView{}},
		"check":      {check.Result{}},
		"doctor":     {doctor.Report{}},
		"explain":    {explainView{}},
		"handoff":    {draftView{}, handoff.LintResult{}, handoff.Envelope{}},
		"list":       {report.List{}},
		"log":        {logEntry{}},
		"prune":      {pruneView{}},
		"ps":         {report.Processes{}},
		"recall":     {recall.Results{}, recall.Page{}},
		"restore":    {restore.Listing{}, restore.Plan{}},
		"report":     {report.Final{}, report.Overview{}},
		"status":     {report.Status{}},
		"memory add": facts, "memory list": facts, "memory check": facts, "memory forget": facts,
	}
}

func jsonSurface() (lines []string) {
	for cmd, values := range jsonOutputs() {
		for _, printed := range values {
			lines = append(lines, jsonFields("json reanchor "+cmd+" ", reflect.TypeOf(printed))...)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// jsonFields lists the paths of the fields that encoding/json writes for a type. A list adds nothing
// to a path, and a map adds "*".
func jsonFields(prefix string, of reflect.Type) (paths []string) {
	switch {
	case reflect.PointerTo(of).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return nil
	case of.Kind() == reflect.Pointer, of.Kind() == reflect.Slice:
		return jsonFields(prefix, of.Elem())
	case of.Kind() == reflect.Map:
		return jsonFields(prefix+"*.", of.Elem())
	case of.Kind() != reflect.Struct:
		return nil
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-", !field.IsExported() && !field.Anonymous:
		case name == "" && field.Anonymous:
			paths = append(paths, jsonFields(prefix, field.Type)...)
		default:
			path := prefix + cmp.Or(name, field.Name)
			paths = append(append(paths, path), jsonFields(path+".", field.Type)...)
		}
	}
	return paths
}

// listedJSON returns the script command `listedjson COMMAND`, which fails if the last output has a field that
// is not listed for COMMAND.
func listedJSON(promised []string) func(*testscript.TestScript, bool, []string) {
	return func(script *testscript.TestScript, _ bool, args []string) {
		prefix, fields := "json reanchor "+strings.Join(args, " ")+" ", 0
		var visit func(prefix string, value json.RawMessage)
		visit = func(prefix string, value json.RawMessage) {
			for _, item := range agent.Lenient[[]json.RawMessage](value) {
				visit(prefix, item)
			}
			for name, inner := range agent.Lenient[map[string]json.RawMessage](value) {
				fields++
				if !slices.Contains(promised, prefix+name) {
					script.Fatalf("%q is printed, and is not in %s", prefix+name, surfaceList)
				}
				if name != "config" { // A launch's configuration is kept as it was written.
					visit(prefix+name+".", inner)
				}
			}
		}
		for values := json.NewDecoder(strings.NewReader(script.ReadFile("stdout"))); values.More(); {
			var value json.RawMessage
			script.Check(values.Decode(&value))
			visit(prefix, value)
		}
		if fields == 0 {
			script.Fatalf("no field was printed")
		}
	}
}
