# A stand-in for the part of Homebrew that reanchor's formula uses. It installs from a file URL into a Cellar, links
# the binary, and runs the formula's test.
#
# usage: ruby homebrew.rb FORMULA PREFIX [--no-test]
require "digest"
require "fileutils"
require "pathname"
require "tmpdir"
require "uri"

class Pathname
  def install(sources)
    mkpath
    names = sources.is_a?(Hash) ? sources : Array(sources).to_h { |source| [source, File.basename(source)] }
    raise "nothing to install in #{self}" if names.empty?

    names.each { |source, name| FileUtils.mv(source, self / name) }
  end
end

class Formula
  class << self
    %i[desc version license url sha256].each do |name|
      define_method(name) { |value = nil| value ? instance_variable_set("@#{name}", value) : instance_variable_get("@#{name}") }
    end

    { macos: /darwin/, linux: /linux/, arm: /arm64|aarch64/, intel: /x86_64/ }.each do |name, pattern|
      define_method("on_#{name}") { |&block| block.call if RUBY_PLATFORM.match?(pattern) }
    end

    def test(&block) = define_method(:run_test, &block)
  end

  attr_reader :keg, :assertions

  def initialize(prefix)
    @keg = prefix / "Cellar/reanchor" / version
    @assertions = 0
  end

  def version = self.class.version
  def bin = keg / "bin"
  def man1 = keg / "share/man/man1"
  def bash_completion = keg / "etc/bash_completion.d"
  def zsh_completion = keg / "share/zsh/site-functions"
  def fish_completion = keg / "share/fish/vendor_completions.d"

  def shell_output(command, status = 0)
    output = `#{command}`
    raise "#{command}: #{$?}, want status #{status}" unless $?.exitstatus == status

    output
  end

  def assert_match(wanted, text) = assert(text.include?(wanted), wanted, text)
  def assert_equal(wanted, text) = assert(text == wanted, wanted, text)

  def assert(holds, wanted, text)
    raise "got #{text.inspect}, want #{wanted.inspect}" unless holds

    @assertions += 1
  end
end

load ARGV[0]
prefix = Pathname(ARGV[1])
formula = Reanchor.new(prefix)

archive = URI.decode_www_form_component(URI(Reanchor.url).path.gsub("+", "%2B"))
raise "#{archive} has another checksum" unless Digest::SHA256.file(archive).hexdigest == Reanchor.sha256

Dir.mktmpdir do |dir|
  system("tar", "-xzf", archive, "-C", dir, exception: true)
  Dir.chdir(dir) { formula.install }
end
{ "bin/reanchor" => formula.bin / "reanchor", "opt/reanchor" => formula.keg }.each do |name, target|
  link = prefix / name
  link.dirname.mkpath
  link.unlink if link.symlink?
  link.make_symlink(target.relative_path_from(link.dirname))
end
exit if ARGV[2] == "--no-test"

Dir.mktmpdir { |dir| Dir.chdir(dir) { formula.run_test } }
puts "#{formula.assertions} assertions passed"
