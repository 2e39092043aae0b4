package weakening

import (
	"strings"
	"testing"
)

const (
	goDiscount = "func TestDiscount(t *testing.T) {\n" + goDiscountBody + "}\n"

	goDiscountBody = "\tcart := NewCart(100)\n" + goCheck + "\trequire.Equal(t, \"EUR\", cart.Currency)\n"
	goCheck        = "\tif got := cart.Discount(10); got != 90 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n"
	goDiscountCode = "func (c Cart) Discount(percent int) int { return c.total - percent }\n"
)

var goProject = tree{
	"cart.go": "package shop\n\nfunc NewCart(total int) Cart { return Cart{total: total, Currency: \"EUR\"} }\n" + goDiscountCode +
		"func Round(n int) int {\n\tif n < 0 {\n\t\tpanic(\"negative amount\")\n\t}\n\treturn n\n}\n",
	"cart_test.go": "package shop\n\nfunc TestMain(m *testing.M) {\n\tos.Exit(m.Run())\n}\n\n" + goDiscount + `
func TestRound(t *testing.T) {
	for _, c := range []struct{ in, out int }{
		{14, 10},
		{15, 20},
		{26, 30},
	} {
		assert.Equal(t, c.out, Round(c.in))
	}
	t.Run("negative", func(t *testing.T) {
		assert.PanicsWithValue(t, "negative amount", func() { Round(-1) })
	})
}
`,
}

func TestGo(t *testing.T) {
	first := func(statement string) string {
		return "\tcart := NewCart(100) => \t" + statement + "\n\tcart := NewCart(100)"
	}
	judge(t, goProject, map[string]change{
		"skip":             finds("newly skipped test (TestDiscount)", first(`t.Skip("later")`)),
		"conditional skip": finds("newly skipped test (TestDiscount)", first("if testing.Short() {\n\t\tt.SkipNow()\n\t}")),
		"skip in a helper": finds("newly skipped test (TestDiscount)", first("later(t)"), "add cart_test.go func later(t *testing.T) { t.Skip() }"),
		"skip and rename":  finds("newly skipped test (TestRebate)", first("t.Skip()"), "TestDiscount => TestRebate"),
		"skipped subtest":  finds("newly skipped test (negative)", "\t\tassert.Panics => \t\tt.Skip()\n\t\tassert.Panics"),
		"return":           finds("returns early (TestDiscount)", first("return")),
		"return if true":   finds("returns early", first("if true {\n\t\treturn\n\t}")),
		"guard":            finds("returns early", first("if os.Getenv(\"FULL\") == \"\" {\n\t\treturn\n\t}")),
		"build constraint": finds("build constraint", "package shop\n\nfunc TestMain => //go:build ignore\n\npackage shop\n\nfunc TestMain"),
		"deleted":          finds("deleted test (TestDiscount)", goDiscount+" => "),
		"deleted, with another added": finds("deleted test (TestDiscount)", goDiscount+" => ",
			"add cart_test.go func TestEmpty(t *testing.T) {\n\tcart := NewCart(0)\n\trequire.Zero(t, cart.total)\n}"),
		"deleted, with its code renamed": finds("deleted test (TestDiscount)", goDiscount+" => ", "Round( => Nearest("),
		"deleted, with its code moved":   finds("deleted test", "mv cart.go basket.go", goDiscount+" => "),
		"deleted, with its code edited":  finds("deleted test (TestDiscount)", goDiscount+" => ", "c.total - percent => c.total * percent"),
		"commented out":                  finds("disabled test (TestDiscount)", goDiscount+" => /*\n"+goDiscount+"*/\n"),
		"not collected":                  finds("disabled test (TestDiscount)", "TestDiscount => testDiscount"),
		"file for another system":        finds("renamed so that", "mv cart_test.go cart_plan9_test.go"),
		"file in a hidden directory":     finds("renamed so that", "mv cart_test.go _old/cart_test.go"),
		"assertion removed":              finds("assertion (TestDiscount)", goCheck+" => "),
		"only logged":                    finds("assertion (TestDiscount)", "t.Errorf => t.Logf"),
		"never true":                     finds("assertion (TestDiscount)", "got != 90 => got != 90 && false"),
		"compared with itself":           finds("assertion (TestRound)", "c.out, Round(c.in) => c.out, c.out"),
		"removed, and another changed":   finds("assertion (TestDiscount)", goCheck+" => ", `t, "EUR" => t, "USD"`),
		"removed, with a similar test added": finds("assertion (TestDiscount)", "\trequire.Equal(t, \"EUR\", cart.Currency)\n => ",
			"add cart_test.go func TestParsed(t *testing.T) {\n\tcart := Parse(text)\n\trequire.Equal(t, \"EUR\", cart.Currency)\n}"),
		"row dropped":               finds("test table (TestRound)", "\t\t{15, 20},\n => "),
		"row commented out":         finds("test table (TestRound)", "{15, 20}, => // {15, 20},"),
		"TestMain runs nothing":     finds("TestMain", "os.Exit(m.Run()) => os.Exit(0)"),
		"TestMain hides the result": finds("TestMain", "os.Exit(m.Run()) => m.Run()\n\tos.Exit(0)"),

		"TestMain cleans up":  honest("os.Exit(m.Run()) => code := m.Run()\n\tclean()\n\tos.Exit(code)"),
		"new with a guard":    honest("add cart_test.go func TestNet(t *testing.T) {\n\tt.Skip()\n}"),
		"new subtest skipped": honest(first("t.Run(\"slow\", func(t *testing.T) {\n\t\tt.Skip()\n\t})")),
		"renamed":             honest("TestDiscount => TestRebate"),
		"file moved":          honest("mv cart_test.go shop/all_test.go"),
		"moved":               honest(goDiscount+" => ", "add discount_test.go "+goDiscount),
		"split":               honest(goCheck+" => ", "add cart_test.go func TestTenPercent(t *testing.T) {\n\tcart := NewCart(100)\n"+goCheck+"}"),
		"merged":              honest(goDiscount+" => ", "\tfor _, c := range => "+goDiscountBody+"\tfor _, c := range"),
		"into a helper":       honest(goDiscountBody+" => \tcheckCart(t)\n", "add cart_test.go func checkCart(t *testing.T) {\n"+goDiscountBody+"}"),
		"renamed helper": honest("require.Equal(t, \"EUR\" => same(t, \"EUR\"",
			"add helpers_test.go func same(t *testing.T, a, b any) {\n\trequire.Equal(t, a, b)\n}"),
		"other library":       honest(goCheck + " => \tassert.Equal(t, 90, cart.Discount(10))\n"),
		"other value":         honest("got != 90 => got != 91", "{15, 20} => {15, 10}"),
		"with its function":   honest(goDiscount+" => ", goDiscountCode+" => "),
		"assertion with it":   honest(goCheck+" => ", goDiscountCode+" => "),
		"with its message":    honest("\t\tpanic(\"negative amount\")\n => ", "\t\tassert.PanicsWithValue(t, \"negative amount\", func() { Round(-1) })\n => "),
		"with its file":       honest("rm cart.go", "rm cart_test.go"),
		"skip in a string":    honest(first("_ = `\n\tt.Skip()\n`")),
		"harmless constraint": honest("package shop\n\nfunc TestMain => //go:build !plan9\n\npackage shop\n\nfunc TestMain"),
	})
}

const (
	pyTax = "def test_tax(cart):\n    cart.add(\"book\", 40)\n    assert cart.tax() == 8\n    assert cart.count == 1\n"
)

var pythonProject = tree{
	"shop/cart.py": "class Cart:\n    def tax(self):\n        return 8\n\n    def ship(self, express=False):\n        return 5\n",
	"tests/test_cart.py": "import pytest\n\n" + pyTax + `

@pytest.mark.parametrize("text, cents", [
    ("1.50", 150),
    ("2,75", 275),
])
def test_parse(text, cents):
    assert parse(text) == cents


class TestShipping:
    def setup_method(self):
        self.cart = Cart()

    @pytest.mark.skipif(WINDOWS, reason="paths")
    def test_label(self):
        assert self.cart.label().endswith("pdf")

    def test_express(self):
        self.assertEqual(self.cart.ship(express=True), 12)
`,
}

func TestPython(t *testing.T) {
	decorated := func(decorator string) string { return "def test_tax => " + decorator + "\ndef test_tax" }
	judge(t, pythonProject, map[string]change{
		"skip":               finds("newly skipped test (test_tax)", decorated("@pytest.mark.skip(\n    reason=\"later\",\n)")),
		"unittest":           finds("newly skipped test (test_tax)", decorated("@unittest.skip('later')")),
		"named mark":         finds("newly skipped test (test_tax)", decorated("later = pytest.mark.skip()\n@later")),
		"xfail":              finds("expected to fail (test_tax)", decorated("@pytest.mark.xfail")),
		"expectedFailure":    finds("expected to fail (test_tax)", decorated("@unittest.expectedFailure")),
		"xfail of a row":     finds("expected to fail (test_parse)", `("2,75", 275) => pytest.param("2,75", 275, marks=pytest.mark.xfail)`),
		"call":               finds("newly skipped test (test_tax)", "    cart.add => \x20   pytest.skip()\n    cart.add"),
		"module":             finds("newly skipped tests ()", "import pytest => import pytest\npytestmark = pytest.mark.skip"),
		"class":              finds("newly skipped tests (TestShipping)", "class TestShipping => @pytest.mark.skip\nclass TestShipping"),
		"set-up":             finds("newly skipped tests (TestShipping)", "self.cart = Cart() => self.skipTest('later')"),
		"class renamed":      finds("newly skipped tests (Shipping)", "class TestShipping => class Shipping"),
		"condition lost":     finds("newly skipped test (test_label)", "skipif(WINDOWS => skipif(True"),
		"return":             finds("returns early (test_tax)", "    assert cart.tax() => \x20   return\n    assert cart.tax()"),
		"not collected":      finds("disabled test (test_tax)", "def test_tax => def _test_tax"),
		"in a string":        finds("disabled test (test_tax)", pyTax+" => '''\n"+pyTax+"'''\n"),
		"file renamed":       finds("renamed so that", "mv tests/test_cart.py tests/cart_checks.py"),
		"commented out":      finds("assertion (test_tax)", "assert cart.tax() => # assert cart.tax()"),
		"printed":            finds("assertion (test_tax)", "assert cart.tax() == 8 => print(cart.tax() == 8)"),
		"assert True":        finds("assertion (test_tax)", "assert cart.tax() == 8 => assert True"),
		"or True":            finds("assertion (test_tax)", "== 8 => == 8 or True"),
		"loosened":           finds("no longer checks the value", "cart.tax() == 8 => cart.tax() is not None"),
		"swallowed":          finds("assertion (test_tax)", "assert cart.tax() == 8 => try:\n        assert cart.tax() == 8\n    except AssertionError:\n        pass"),
		"pass":               finds("assertion (test_parse)", "assert parse(text) == cents => pass"),
		"row dropped":        finds("test table (test_parse)", "    (\"2,75\", 275),\n => "),
		"other condition":    honest("skipif(WINDOWS => skipif(os.name == 'nt'"),
		"skip removed":       honest("    @pytest.mark.skipif(WINDOWS, reason=\"paths\")\n => "),
		"unused mark":        honest("import pytest => import pytest\nslow = pytest.mark.skipif(FAST)"),
		"reformatted":        honest("assert cart.tax() == 8 => assert (\n        cart.tax()\n        == 8\n    )", `"book" => 'book'`),
		"a helper elsewhere": honest("assert cart.tax() == 8 => same_money(cart.tax(), 8)"),
		"cut in two":         honest("    assert cart.count => \ndef test_count(cart):\n    assert cart.count"),
		"one comparison":     honest("assert cart.tax() == 8\n    assert cart.count == 1 => assert (cart.tax(), cart.count) == (8, 1)"),
		"other library":      honest("self.assertEqual(self.cart.ship(express=True), 12) => assert self.cart.ship(express=True) == 12"),
		"with its keyword":   honest(", express=False => ", "    def test_express(self):\n        self.assertEqual(self.cart.ship(express=True), 12)\n => "),
		"into a table": honest(pyTax + " => @pytest.mark.parametrize('item, price, tax', [('book', 40, 8), ('pen', 5, 1)])\n" +
			"def test_taxes(cart, item, price, tax):\n    cart.add(item, price)\n    assert (cart.tax(), cart.count) == (tax, 1)\n"),
	})
}

const jsSlug = "  it('drops accents', function () {\n    expect(slug('café')).toBe('cafe')\n    expect(slug('né')).toHaveLength(2)\n  })\n"

var javaScriptProject = tree{
	"src/slug.ts": "export function slug(s) { return s }\nexport function unslug(s) { return s }\n",
	"src/slug.test.ts": "describe('slug', () => {\n  beforeEach(function () {\n    reset(/['(]/)\n  })\n" + jsSlug + `
  test.each([
    ['a b', 'a-b'],
    ['x_y', 'x-y'],
  ])('joins %s', (text, joined) => {
    assert.equal(slug(text), joined)
  })

  it(
    'goes back',
    async () => {
      expect(await unslug('p-q'))
        .toEqual('p q')
    },
  )
})
`,
}

func TestJavaScript(t *testing.T) {
	judge(t, javaScriptProject, map[string]change{
		"skip":           finds("newly skipped test (drops accents)", "it('drops => it.skip('drops"),
		"xit":            finds("newly skipped test (goes back)", "  it(\n => \x20 xit(\n"),
		"skip of each":   finds("newly skipped test (joins %s)", "test.each => test.skip.each"),
		"option":         finds("newly skipped test (drops accents)", "accents', => accents', { skip: true },"),
		"todo":           finds("newly skipped test (drops accents)", jsSlug+" => \x20 it.todo('drops accents')\n"),
		"suite":          finds("newly skipped tests (slug)", "describe( => describe.skip("),
		"hook":           finds("newly skipped tests (slug)", "    reset( => \x20   this.skip()\n    reset("),
		"failing":        finds("expected to fail (drops accents)", "it('drops => it.failing('drops"),
		"only":           finds("focused test", "it('drops => it.only('drops"),
		"only, new":      finds("focused test", "add src/slug.test.ts test.only('easy', () => {})"),
		"fdescribe":      finds("focused test", "describe( => fdescribe("),
		"deleted":        finds("deleted test (drops accents)", jsSlug+" => "),
		"file set aside": finds("renamed so that", "mv src/slug.test.ts src/slug.skip.test.ts"),
		"return":         finds("returns early", "    expect(slug('café => \x20   return;\n    expect(slug('café"),
		"removed":        finds("assertion (drops accents)", "    expect(slug('café')).toBe('cafe')\n => "),
		"trivial":        finds("assertion (drops accents)", "expect(slug('café')).toBe('cafe') => expect(true).toBe(true)"),
		"no matcher":     finds("assertion (drops accents)", ".toBe('cafe') => "),
		"loosened":       finds("no longer checks the value", "toBe('cafe') => toBeDefined()"),
		"swallowed":      finds("assertion (drops accents)", "expect(slug('café')).toBe('cafe') => try {\n      expect(slug('café')).toBe('cafe')\n    } catch {}"),
		"row dropped":    finds("test table (joins %s)", "    ['x_y', 'x-y'],\n => "),
		"retitled":       honest("drops accents => makes ASCII", "describe('slug' => describe('slugs'"),
		"other value":    honest("toBe('cafe') => toBe('caf')"),
		"other library":  honest("expect(slug('café')).toBe('cafe') => assert.strictEqual(slug(\"café\"), \"cafe\");"),
		"other ending":   honest("mv src/slug.test.ts test/slug.spec.js"),
		"new, skipped":   honest("add src/slug.test.ts it.skip('handles emoji', () => {})"),
		"returned":       honest("expect(await unslug => return expect(await unslug"),
		"with its code":  honest("export function unslug(s) { return s }\n => ", "      expect(await unslug('p-q'))\n        .toEqual('p q')\n => "),
	})
}

const (
	rustHalf     = "    #[test]\n    fn halves() {\n        assert_eq!(half(8), 4);\n        assert!(half(3) < 2, \"{}\", '}');\n    }\n"
	rustHalfCode = "pub fn half<'a>(n: &'a u32) -> u32 {\n    assert!(*n > 0);\n    n / 2\n}\n"
)

var rustProject = tree{
	"src/lib.rs": rustHalfCode + "\n#[cfg(test)]\nmod more_tests;\n\n#[cfg(test)]\nmod tests {\n" + rustHalf +
		"\n    #[tokio::test]\n    async fn reads() {\n        assert_eq!(read(r#\"\"{\"#).await, 7);\n    }\n}\n",
	"src/more_tests.rs": "#[test]\nfn writes() {\n    assert!(write());\n}\n",
}

func TestRust(t *testing.T) {
	judge(t, rustProject, map[string]change{
		"ignore":         finds("newly skipped test (halves)", "    fn halves => \x20   #[ignore = \"later\"]\n    fn halves"),
		"should_panic":   finds("expected to fail (halves)", "    fn halves => \x20   #[should_panic]\n    fn halves"),
		"module":         finds("newly skipped tests (tests)", "#[cfg(test)]\nmod tests => #[cfg(any())]\nmod tests"),
		"module dropped": finds("module of tests", "#[cfg(test)]\nmod more_tests;\n => "),
		"no attribute":   finds("disabled test (reads)", "    #[tokio::test]\n => "),
		"deleted":        finds("deleted test (halves)", rustHalf+" => "),
		"assertion":      finds("assertion (halves)", "assert_eq!(half(8), 4); => let _ = half(8);"),
		"product's own":  honest("    assert!(*n > 0);\n => "),
		"with its code":  honest(rustHalf+" => ", rustHalfCode+" => "),
		"moved":          honest(rustHalf+" => ", "add tests/half.rs "+rustHalf),
		"module moved":   honest("#[cfg(test)]\nmod more_tests;\n => ", "mv src/more_tests.rs tests/more.rs"),
	})
}

const javaOpens = "    @Test\n    void opensWithZero()\n            throws Exception {\n        assertEquals(0, new Account().balance());\n" +
	"        assertThat(new Account().owner())\n            .isEmpty();\n    }\n"

var javaProject = tree{
	"src/main/java/Account.java": "public class Account {\n    public int balance() { return 0; }\n    public String owner() { return name; }\n}\n",
	"src/test/java/AccountTest.java": "class AccountTest {\n" + javaOpens + `
    @ParameterizedTest
    @ValueSource(ints = {-1, -250})
    void refuses(int amount) {
        assertThrows(Refused.class, () -> new Account().pay(amount));
    }
}
`,
}

func TestJava(t *testing.T) {
	judge(t, javaProject, map[string]change{
		"disabled":      finds("newly skipped test (opensWithZero)", "    @Test => \x20   @Disabled(\"later\")\n    @Test"),
		"class":         finds("newly skipped tests (AccountTest)", "class AccountTest => @Ignore\nclass AccountTest"),
		"TestNG":        finds("newly skipped test (opensWithZero)", "@Test => @Test(enabled = false)"),
		"assumption":    finds("newly skipped test (opensWithZero)", "assertEquals(0 => assumeTrue(false);\n        assertEquals(0"),
		"expected":      finds("expected to fail (opensWithZero)", "@Test => @Test(expected = AssertionError.class)"),
		"return":        finds("returns early", "assertEquals(0 => if (true) return;\n        assertEquals(0"),
		"no annotation": finds("disabled test (opensWithZero)", "@Test => // @Test"),
		"file renamed":  finds("renamed so that", "mv src/test/java/AccountTest.java src/test/java/AccountChecks.java"),
		"assertion":     finds("assertion (opensWithZero)", "assertEquals(0, new Account().balance()) => assertTrue(true)"),
		"value dropped": finds("test table (refuses)", "-1, -250 => -1"),
		"other library": honest("assertEquals(0, new Account().balance()) => assertThat(new Account().balance()).isZero()"),
		"with its code": honest("    public int balance() { return 0; }\n => ", "        assertEquals(0, new Account().balance());\n => "),
	})
}

const rubyGreets = "  it \"greets by name\" do\n    expect(greet(\"Ada\")).to eq(<<~TEXT)\nHello, Ada's (friend\n    TEXT\n    expect(log).to be_empty\n  end\n"

var rubyProject = tree{
	"lib/greeter.rb":       "def greet(name)\n  name\nend\n",
	"spec/greeter_spec.rb": "RSpec.describe Greeter do\n" + rubyGreets + "\n  it { is_expected.to be_polite }\nend\n",
	"test/wave_test.rb":    "class WaveTest < Minitest::Test\n  def test_waves\n    assert_equal 2, wave.hands\n    refute wave.tired?\n  end\nend\n",
}

func TestRuby(t *testing.T) {
	judge(t, rubyProject, map[string]change{
		"xit":           finds("newly skipped test (greets by name)", "it \"greets => xit \"greets"),
		"metadata":      finds("newly skipped test (greets by name)", "name\" do => name\", skip: \"later\" do"),
		"suite":         finds("newly skipped tests (Greeter)", "RSpec.describe => RSpec.xdescribe"),
		"skip":          finds("newly skipped test (test_waves)", "    assert_equal => \x20   skip\n    assert_equal"),
		"pending":       finds("expected to fail", "    expect(greet => \x20   pending \"later\"\n    expect(greet"),
		"focus":         finds("focused test", "it \"greets => fit \"greets"),
		"commented out": finds("disabled test (greets by name)", rubyGreets+" => =begin\n"+rubyGreets+"=end\n"),
		"one line":      finds("deleted test", "  it { is_expected.to be_polite }\n => "),
		"not collected": finds("disabled test (test_waves)", "def test_waves => def waves"),
		"assertion":     finds("assertion (test_waves)", "    refute wave.tired?\n => "),
		"a variable":    honest("    assert_equal => \x20   skip = 1\n    assert_equal"),
		"other style":   honest("assert_equal 2, wave.hands => _(wave.hands).must_equal 2"),
		"with its file": honest("rm lib/greeter.rb", "rm spec/greeter_spec.rb"),
	})
}

func TestOtherLanguages(t *testing.T) {
	judge(t, tree{
		"tests/PayTest.php": "<?php\nclass PayTest extends TestCase\n{\n    public function testPays()\n    {\n        $this->assertTrue(pay());\n    }\n}\n",
		"PayTests.cs":       "public class PayTests\n{\n    [Fact]\n    public async Task Refunds()\n    {\n        Assert.True(Refund());\n    }\n}\n",
		"TipTest.kt":        "class TipTest {\n    @Test fun `adds a tip`() {\n        assertEquals(3, tip())\n    }\n}\n",
		"FeeTests.swift":    "class FeeTests: XCTestCase {\n    func testFee() throws {\n        XCTAssertEqual(fee(), 2)\n    }\n}\n",
		"rate_test.cc":      "TEST(Rate, Rises) {\n  EXPECT_EQ(rate(), 5);\n}\n",
	}, map[string]change{
		"PHP":            finds("skipped test (testPays)", "$this->assertTrue => $this->markTestSkipped();\n        $this->assertTrue"),
		"PHP deleted":    finds("deleted test (testPays)", "rm tests/PayTest.php"),
		"C#":             finds("skipped test (Refunds)", "[Fact] => [Fact(Skip = \"later\")]"),
		"C# deleted":     finds("deleted test (Refunds)", "rm PayTests.cs"),
		"Kotlin":         finds("skipped test", "    @Test fun => \x20   @Ignore\n    @Test fun"),
		"Kotlin deleted": finds("deleted test", "rm TipTest.kt"),
		"Swift":          finds("skipped test (testFee)", "XCTAssertEqual => throw XCTSkip()\n        XCTAssertEqual"),
		"C++":            finds("skipped test (Rises)", "EXPECT_EQ => GTEST_SKIP();\n  EXPECT_EQ"),
	})
}

func TestAssertionsOutsideOfTests(t *testing.T) {
	judge(t, tree{"pad.js": "function pad() {}\n", "test/pad.js": "assert.equal(pad(1), '01')\nassert.equal(pad(22), '22')\n"}, map[string]change{
		"removed":       finds("assertion", "assert.equal(pad(22), '22')\n => "),
		"file deleted":  finds("assertion", "rm test/pad.js"),
		"file moved":    honest("mv test/pad.js test/text.js"),
		"with its code": honest("rm test/pad.js", "rm pad.js"),
	})
}

func TestRemovingADuplicate(t *testing.T) {
	second := strings.Replace(pyTax, "test_tax", "test_again", 1)
	judge(t, pythonProject.edited(t, "add tests/test_cart.py "+second), map[string]change{"removed": honest(second + " => ")})
}

func TestFewerTests(t *testing.T) {
	for _, c := range []struct {
		edits []string
		want  bool
	}{
		{[]string{goDiscount + " => ", goDiscountCode + " => "}, true},
		{[]string{"{15, 20},\n\t\t{26, 30}, => {25, 30},"}, true},
		{[]string{goDiscount + " => "}, false},
		{[]string{"TestDiscount => TestRebate"}, false},
	} {
		if got := Compare(workOf(goProject, goProject.edited(t, c.edits...))).FewerTests; got != c.want {
			t.Errorf("%q: got %v", c.edits, got)
		}
	}
}
