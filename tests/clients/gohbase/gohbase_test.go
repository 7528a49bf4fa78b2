// Package gohbase_test runs gohbase against the server that -quorum names.
package gohbase_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/filter"
	"github.com/tsuna/gohbase/hrpc"
)

var quorum = flag.String("quorum", "", "HOST:PORT of ZooKeeper, or of dorsald's lookups")

var ctx = context.Background()

// must ends the run at an error that no test expects.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func expect(t *testing.T, expected, actual any) {
	t.Helper()
	if !reflect.DeepEqual(expected, actual) {
		t.Errorf("expected %.300v, got %.300v", expected, actual)
	}
}

func key(number int) string {
	return fmt.Sprintf("row%03d", number)
}

func column(value string) map[string]map[string][]byte {
	return map[string]map[string][]byte{"f": {"q": []byte(value)}}
}

func values(result *hrpc.Result) string {
	var found []string
	for _, cell := range result.Cells {
		found = append(found, string(cell.Value))
	}
	return strings.Join(found, " ")
}

type table struct {
	gohbase.Client
	name string
}

func (table table) putRequest(number int, value string) *hrpc.Mutate {
	return must(hrpc.NewPutStr(ctx, table.name, key(number), column(value)))
}

func (table table) read(number int, options ...func(hrpc.Call) error) string {
	return values(must(table.Get(must(hrpc.NewGetStr(ctx, table.name, key(number), options...)))))
}

func (table table) scan(start, stop int, options ...func(hrpc.Call) error) []string {
	options = append(options, hrpc.NumberOfRows(7))
	scanner := table.Scan(must(hrpc.NewScanRangeStr(ctx, table.name, key(start), key(stop),
		options...)))
	var found []string
	for {
		row, err := scanner.Next()
		if err == io.EOF {
			return found
		}
		found = append(found, values(must(row, err)))
	}
}

// load writes rows 0 to 99 at once, which gohbase gathers into Multis.
func (table table) load() []string {
	var written []string
	var writers sync.WaitGroup
	for number := 0; number < 100; number++ {
		written = append(written, fmt.Sprint(number))
		writers.Add(1)
		go func(number int) {
			defer writers.Done()
			must(table.Put(table.putRequest(number, fmt.Sprint(number))))
		}(number)
	}
	writers.Wait()
	return written
}

func (table table) checkReads(t *testing.T) {
	written := table.load()
	expect(t, "42", table.read(42))
	expect(t, "42", table.read(42, hrpc.SkipBatch()))
	expect(t, "", table.read(999))
	expect(t, written[10:90], table.scan(10, 90))
	expect(t, []string{"32", "31", "30", "29", "28"}, table.scan(32, 27, hrpc.Reversed()))

	long := strings.Repeat("a value of many chunks ", 30000)
	must(table.Put(table.putRequest(100, long)))
	expect(t, long, table.read(100))
	expect(t, []string{long}, table.scan(100, 101))

	_, err := table.Get(must(hrpc.NewGetStr(ctx, table.name, key(1),
		hrpc.Families(map[string][]string{"none": nil}))))
	expect(t, true, strings.Contains(fmt.Sprint(err), "NoSuchColumnFamilyException"))
	_, err = table.Get(must(hrpc.NewGetStr(ctx, "none", key(1))))
	expect(t, gohbase.TableNotFound, err)
}

func (table table) checkFilters(t *testing.T) {
	isAbove96 := filter.NewValueFilter(filter.NewCompareFilter(filter.Greater,
		filter.NewBinaryComparator(filter.NewByteArrayComparable([]byte("96")))))
	either := filter.NewList(filter.MustPassOne, filter.NewPrefixFilter([]byte("row035")), isAbove96)
	expect(t, []string{"35", "97", "98", "99"}, table.scan(0, 100, hrpc.Filters(either)))
}

func (table table) checkWrites(t *testing.T) {
	for _, sum := range []int64{4, 8} {
		increment := must(hrpc.NewIncStrSingle(ctx, table.name, key(101), "f", "q", 4))
		expect(t, sum, must(table.Increment(increment)))
	}
	expect(t, true, must(table.CheckAndPut(table.putRequest(102, "a"), "f", "q", nil)))
	expect(t, false, must(table.CheckAndPut(table.putRequest(102, "x"), "f", "q", []byte("other"))))
	appended := must(table.Append(must(hrpc.NewAppStr(ctx, table.name, key(102), column("b")))))
	expect(t, "ab", values(appended))

	must(table.Delete(must(hrpc.NewDelStr(ctx, table.name, key(1), nil))))
	expect(t, []string{"0", "2"}, table.scan(0, 3))
}

func exercise(t *testing.T, name string, options ...gohbase.Option) {
	admin := gohbase.NewAdminClient(*quorum)
	check(admin.CreateTable(hrpc.NewCreateTable(ctx, []byte(name),
		map[string]map[string]string{"f": nil},
		hrpc.SplitKeys([][]byte{[]byte(key(30)), []byte(key(60))}))))
	listing := must(hrpc.NewListTableNames(ctx, hrpc.ListRegex(name)))
	expect(t, 1, len(must(admin.ListTableNames(listing))))
	expect(t, 1, len(must(admin.ClusterStatus()).LiveServers))

	table := table{gohbase.NewClient(*quorum, options...), name}
	t.Run("reads", table.checkReads)
	t.Run("filters", table.checkFilters)
	t.Run("writes", table.checkWrites)
	table.Close()

	check(admin.DisableTable(hrpc.NewDisableTable(ctx, []byte(name))))
	check(admin.DeleteTable(hrpc.NewDeleteTable(ctx, []byte(name))))
	expect(t, 0, len(must(admin.ListTableNames(listing))))
}

func TestPlainCellBlocks(t *testing.T) {
	exercise(t, "go_plain")
}

func TestSnappyCellBlocks(t *testing.T) {
	exercise(t, "go_snappy", gohbase.CompressionCodec("snappy"))
}
