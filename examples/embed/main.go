// Embed asks the model in ./config.yaml, or in OPENAI_MODEL, one question.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/deerflow-wasm/deerflow"
)

func main() {
	client, err := deerflow.New(context.Background(), deerflow.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	reply, err := client.Chat(context.Background(), "Why run plugins in a sandbox?")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply)
}
