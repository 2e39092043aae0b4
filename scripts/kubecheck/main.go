// Command kubecheck decodes the manifests in a file into Kubernetes' own types, as strictly as the
// API server does. It is a module of its own, so that reanchor does not depend on them.
package main

import (
	"bufio"
	"errors"
	"io"
	"log"
	"os"

	batch "k8s.io/api/batch/v1"
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: kubecheck FILE")
	}
	if err := check(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func check(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	scheme := runtime.NewScheme()
	err = errors.Join(core.AddToScheme(scheme), batch.AddToScheme(scheme))
	decoder := json.NewSerializerWithOptions(json.DefaultMetaFactory, scheme, scheme, json.SerializerOptions{Yaml: true, Strict: true})
	for documents := yaml.NewYAMLReader(bufio.NewReader(file)); err == nil; {
		var document []byte
		document, err = documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			_, _, err = decoder.Decode(document, nil, nil)
		}
	}
	return err
}
