package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/deerflow-wasm/deerflow/internal/store/record"
)

func person(id string, admin bool) record.User {
	return record.User{ID: id, Email: id + "@example.com", Admin: admin}
}

func TestOneAdministratorOutlastsAnyRace(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		for i := range 12 {
			noError(t, nodes[0].AddUser(ctx, person(strconv.Itoa(i), true), record.Password{}))
		}
		won := race(t, nodes, record.ErrLastAdmin, func(s *Store, i int) error {
			if i%2 == 0 {
				return s.RemoveUser(ctx, strconv.Itoa(i))
			}
			_, err := s.SetAdmin(ctx, strconv.Itoa(i), false)
			return err
		})
		if left, err := nodes[1].HasAdmin(ctx); won != 11 || !left {
			t.Errorf("%d of 12 went; one is left: %v, %v", won, left, err)
		}
	})
}

func TestALinkIsSpentOnceAndEndsWithWhatItRestsOn(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx, none := d.nodes(), t.Context(), record.Password{}
		s := nodes[0]
		for _, id := range []string{"first", "second", "third"} {
			noError(t, s.AddUser(ctx, person(id, true), none))
		}
		add := func(name, userID, makerID string) error {
			return s.AddLink(ctx, record.Link{Hash: name, Email: name + "@example.com", UserID: userID, MakerID: makerID, ExpiresAt: time.Now().Add(time.Hour)})
		}
		noError(t, add("new", "", "first"))
		noError(t, add("first", "first", ""))
		invited := race(t, nodes, record.ErrNotFound, func(s *Store, i int) error {
			return s.AddInvitedUser(ctx, "new", record.User{ID: strconv.Itoa(i), Email: "new@example.com"}, none)
		})
		reset := race(t, nodes, record.ErrNotFound, func(s *Store, _ int) error { return s.ResetPassword(ctx, "first", "first", none) })
		if invited != 1 || reset != 1 {
			t.Errorf("the invitation worked %d times, and the reset %d", invited, reset)
		}

		noError(t, add("first", "first", ""))
		noError(t, add("third", "third", ""))
		noError(t, add("added", "", ""))
		noError(t, add("a", "", "second"))
		noError(t, add("b", "", "third"))
		noError(t, s.SetPassword(ctx, "first", none, ""))
		noError(t, s.AddUser(ctx, person("added", false), none))
		noError(t, s.RemoveUser(ctx, "third"))
		_, err := s.SetAdmin(ctx, "second", false)
		noError(t, err)
		isError(t, add("late", "", "second"), record.ErrNotFound)
		if left, err := s.Links(ctx); len(left) > 0 || err != nil {
			t.Errorf("%+v are left: %v", left, err)
		}
	})
}

func TestNodesAddUpAUsersModelUse(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d database) {
		nodes, ctx := d.nodes(), t.Context()
		noError(t, nodes[0].AddUser(ctx, person("owner", false), record.Password{}))
		nodes[0].countUse(userMonth{"owner", "2020-01"}, record.ModelUse{Input: 1000})
		race(t, nodes, nil, func(s *Store, _ int) error {
			s.CountModelUse("owner", 10, 1)
			s.CountModelUse("no account", 10, 1)
			return nil
		})
		for _, node := range nodes {
			node.saveUse()
		}
		expect := func(userID string, wantMonth, wantTotal record.ModelUse) {
			t.Helper()
			if month, total, err := nodes[1].ModelUse(ctx, userID); month != wantMonth || total != wantTotal || err != nil {
				t.Errorf("%s: %v this month, %v in all, %v", userID, month, total, err)
			}
		}
		expect("owner", record.ModelUse{Input: 120, Output: 12}, record.ModelUse{Input: 1120, Output: 12})
		expect("no account", record.ModelUse{}, record.ModelUse{})
		noError(t, nodes[2].RemoveUser(ctx, "owner"))
		expect("owner", record.ModelUse{}, record.ModelUse{})
	})
}
