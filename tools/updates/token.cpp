#include "updates/token.hpp"

#include <fmt/core.h>
#include <p11-kit/p11-kit.h>
#include <p11-kit/uri.h>

#include <algorithm>
#include <vector>

#include "ibscope/error.hpp"
#include "ibscope/text.hpp"

namespace ibscope::updates {
namespace {

constexpr std::string_view kTokenScheme = "pkcs11:";

// The URI without its query, and without a PIN that was put into its path.
std::string shown_part(std::string_view uri) {
  return printable(uri.substr(0, std::min(uri.find('?'), lower_case(uri).find("pin-"))));
}

}  // namespace

// The module that a URI names by its path, or else all that the system has registered.
class TokenModules {
 public:
  explicit TokenModules(const char* path) {
    if (path == nullptr) {
      registered_ = p11_kit_modules_load_and_initialize(0);
      for (auto* one = registered_; one != nullptr && *one != nullptr; ++one) all.push_back(*one);
    } else if (CK_FUNCTION_LIST* const module = p11_kit_module_load(path, 0)) {
      if (p11_kit_module_initialize(module) == CKR_OK) {
        all.push_back(module);
      } else {
        p11_kit_module_release(module);
      }
    }
  }
  TokenModules(const TokenModules&) = delete;
  TokenModules& operator=(const TokenModules&) = delete;
  ~TokenModules() {
    if (registered_ != nullptr) {
      p11_kit_modules_finalize_and_release(registered_);
    } else if (!all.empty()) {
      p11_kit_module_finalize(all.front());
      p11_kit_module_release(all.front());
    }
  }

  std::vector<CK_FUNCTION_LIST*> all;

 private:
  CK_FUNCTION_LIST** registered_ = nullptr;
};

class TokenKey::Session {
 public:
  Session(const std::string& uri, Passphrase pin) : name_(shown_part(uri)), pin_(std::move(pin)) {
    p11_kit_be_quiet();
    if (const int error = p11_kit_uri_parse(uri.c_str(), P11_KIT_URI_FOR_ANY, uri_.get()))
      fail(p11_kit_uri_message(error));
    if (p11_kit_uri_any_unrecognized(uri_.get()) != 0) fail("the URI has an unknown attribute");
    if (const char* const source = p11_kit_uri_get_pin_source(uri_.get()))
      pin_.file = std::string_view(source).starts_with("file:") ? source + 5 : source;
    const char* const path = p11_kit_uri_get_module_path(uri_.get());
    if (modules_.emplace(path).all.empty() && path != nullptr)
      fail(fmt::format("{} does not load as a PKCS #11 module", in_quotes(path)));
    const CK_SLOT_ID slot = only_token(modules_->all);
    check(module_->C_OpenSession(slot, CKF_SERIAL_SESSION, nullptr, nullptr, &session_));
  }

  [[nodiscard]] const std::string& pin_file() const { return pin_.file; }

  update::PublicKey public_key() {
    // A token may show even a public key only to its user.
    if (find(CKO_PUBLIC_KEY).empty()) log_in();
    // The point is a DER octet string, or on some tokens bare.
    const auto point = attribute(only_key(CKO_PUBLIC_KEY), CKA_EC_POINT);
    if (point.size() != IBSCOPE_KEY_BYTES && point.size() != IBSCOPE_KEY_BYTES + 2)
      fail("the key's type is not Ed25519, which images need");
    return load_little<update::PublicKey>(Bytes(point).last(IBSCOPE_KEY_BYTES).data());
  }

  update::Signature sign(Bytes message) {
    log_in();
    const CK_OBJECT_HANDLE key = only_key(CKO_PRIVATE_KEY);
    const bool wants_pin_again =
        attribute(key, CKA_ALWAYS_AUTHENTICATE) == std::vector<std::uint8_t>{CK_TRUE};
    CK_MECHANISM mechanism{CKM_EDDSA};
    check(module_->C_SignInit(session_, &mechanism, key));
    if (wants_pin_again) give_pin(CKU_CONTEXT_SPECIFIC);
    std::vector<std::uint8_t> copy(message.begin(), message.end());
    update::Signature signature{};
    CK_ULONG size = signature.size();
    check(module_->C_Sign(session_, copy.data(), copy.size(), signature.data(), &size));
    return signature;
  }

 private:
  // A PIN that went to the wrong token would use up one of its tries.
  CK_SLOT_ID only_token(const std::vector<CK_FUNCTION_LIST*>& modules) {
    constexpr CK_FLAGS kCanHoldKeys = CKF_TOKEN_INITIALIZED | CKF_USER_PIN_INITIALIZED;
    CK_SLOT_ID found = 0;
    for (CK_FUNCTION_LIST* const module : modules) {
      std::vector<CK_SLOT_ID> slots(256);
      CK_ULONG count = slots.size();
      if (module->C_GetSlotList(CK_TRUE, slots.data(), &count) != CKR_OK) continue;
      for (const CK_SLOT_ID slot : std::span(slots).first(count)) {
        CK_TOKEN_INFO token{};
        if (module->C_GetTokenInfo(slot, &token) != CKR_OK ||
            (token.flags & kCanHoldKeys) != kCanHoldKeys ||
            p11_kit_uri_match_token_info(uri_.get(), &token) == 0) {
          continue;
        }
        if (module_ != nullptr) fail("several tokens match; add token= or serial=");
        module_ = module;
        token_flags_ = token.flags;
        found = slot;
      }
    }
    if (module_ == nullptr)
      fail("no token matches; 'p11-kit list-modules' lists them, and a space is %20");
    return found;
  }

  void log_in() {
    if (!std::exchange(has_logged_in_, true) && (token_flags_ & CKF_LOGIN_REQUIRED) != 0)
      give_pin(CKU_USER);
  }

  void give_pin(CK_USER_TYPE user) {
    if ((token_flags_ & CKF_PROTECTED_AUTHENTICATION_PATH) != 0)
      return check(module_->C_Login(session_, user, nullptr, 0));
    if (const char* const value = p11_kit_uri_get_pin_value(uri_.get())) known_pin_ = value;
    if (known_pin_.empty()) known_pin_ = pin_.ask("the PIN of " + name_);
    const CK_RV result = module_->C_Login(
        session_, user, reinterpret_cast<CK_UTF8CHAR*>(known_pin_.data()), known_pin_.size());
    if (result == CKR_PIN_INCORRECT) fail("the PIN is wrong");
    check(result);
  }

  // The URI names the pair, so its own type= is left aside.
  std::vector<CK_OBJECT_HANDLE> find(CK_OBJECT_CLASS kind) {
    std::vector<CK_ATTRIBUTE> wanted{{CKA_CLASS, &kind, sizeof kind}};
    for (const CK_ATTRIBUTE_TYPE type : {CKA_ID, CKA_LABEL}) {
      if (const CK_ATTRIBUTE* const given = p11_kit_uri_get_attribute(uri_.get(), type))
        wanted.push_back(*given);
    }
    std::vector<CK_OBJECT_HANDLE> found(2);
    CK_ULONG count = 0;
    check(module_->C_FindObjectsInit(session_, wanted.data(), wanted.size()));
    check(module_->C_FindObjects(session_, found.data(), found.size(), &count));
    check(module_->C_FindObjectsFinal(session_));
    found.resize(count);
    return found;
  }

  CK_OBJECT_HANDLE only_key(CK_OBJECT_CLASS kind) {
    const std::vector<CK_OBJECT_HANDLE> found = find(kind);
    const char* const half = kind == CKO_PUBLIC_KEY ? "public" : "private";
    if (found.empty()) fail(fmt::format("the token has no such {} key", half));
    if (found.size() > 1) fail(fmt::format("several {} keys match; add object= or id=", half));
    constexpr CK_KEY_TYPE kEdwards = CKK_EC_EDWARDS;
    if (!std::ranges::equal(attribute(found.front(), CKA_KEY_TYPE), bytes_of(kEdwards)))
      fail("the key's type is not Ed25519, which images need");
    return found.front();
  }

  // Empty if the object lacks it.
  std::vector<std::uint8_t> attribute(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) {
    std::vector<std::uint8_t> value(256);
    CK_ATTRIBUTE wanted{type, value.data(), value.size()};
    const bool has_it = module_->C_GetAttributeValue(session_, object, &wanted, 1) == CKR_OK;
    value.resize(has_it ? wanted.ulValueLen : 0);
    return value;
  }

  void check(CK_RV result) const {
    if (result != CKR_OK) fail(fmt::format("the token says: {}", p11_kit_strerror(result)));
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", name_, cause));
  }

  std::string name_;
  Passphrase pin_;
  std::string known_pin_;
  std::unique_ptr<P11KitUri, void (*)(P11KitUri*)> uri_{p11_kit_uri_new(), p11_kit_uri_free};
  std::optional<TokenModules> modules_;  // Their end closes the session
  CK_FUNCTION_LIST* module_ = nullptr;
  CK_FLAGS token_flags_ = 0;
  CK_SESSION_HANDLE session_ = 0;
  bool has_logged_in_ = false;
};

bool is_token_uri(std::string_view name) { return lower_case(name).starts_with(kTokenScheme); }

TokenKey::TokenKey(const std::string& uri, const Passphrase& pin)
    : session_(std::make_unique<Session>(uri, pin)) {}
TokenKey::~TokenKey() = default;

const std::string& TokenKey::pin_file() const { return session_->pin_file(); }
update::PublicKey TokenKey::public_key() { return session_->public_key(); }
update::Signature TokenKey::sign(Bytes message) { return session_->sign(message); }

}  // namespace ibscope::updates
