#include "service/http.h"

#include <civetweb.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "pipeline/json_writer.h"
#include "pipeline/site.h"
#include "service/problems.h"
#include "service/wakeup.h"

namespace thermocount::service {
namespace {

constexpr std::chrono::seconds kUploadPatience{10};
constexpr size_t kChunkBytes = 16384;

Request head_of(const mg_request_info& info) {
  Request request;
  request.method = info.request_method;
  // The path whose prefix the camera checked. CivetWeb's cleaned one turns viewer/..\admin into admin.
  if (info.local_uri_raw != nullptr) request.path = info.local_uri_raw;
  if (info.query_string != nullptr) request.query = info.query_string;
  for (int i = 0; i < info.num_headers; ++i) {
    std::string name = info.http_headers[i].name;
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    request.headers[name] = info.http_headers[i].value;
  }
  return request;
}

Response answer(mg_connection* connection, const HttpServer::Handler& handler) {
  const mg_request_info& info = *mg_get_request_info(connection);
  Request request = head_of(info);
  const auto deadline = SteadyClock::now() + kUploadPatience;
  const auto too_large = [&] {
    return std::max<int64_t>(info.content_length, static_cast<int64_t>(request.body.size())) >
           static_cast<int64_t>(pipeline::kMaxSiteBytes);
  };
  std::array<char, 1024> piece{};
  int size = 0;
  while (!too_large() && SteadyClock::now() < deadline &&
         (size = mg_read(connection, piece.data(), piece.size())) > 0) {
    request.body.append(piece.data(), size);
  }
  if (too_large()) return error_response(413, "The request is larger than 1 MB.");
  if (size != 0 || static_cast<int64_t>(request.body.size()) < info.content_length) {
    return error_response(408, "The request came too slowly, or was cut short.");
  }
  return handler(request);
}

void send(mg_connection* connection, const Response& response) {
  const std::string length =
      response.stream ? "Transfer-Encoding: chunked" : "Content-Length: " + std::to_string(response.body.size());
  mg_printf(connection,
            "HTTP/1.1 %d %s\r\nContent-Type: %s\r\n%s\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
            "Cross-Origin-Resource-Policy: same-origin\r\nConnection: close\r\n\r\n",
            response.status, mg_get_response_code_text(connection, response.status), response.type.c_str(),
            length.c_str());
  if (!response.stream) {
    mg_write(connection, response.body.data(), response.body.size());
    return;
  }
  std::string chunk;
  bool listening = true;
  const auto flush = [&] {
    listening = listening && mg_send_chunk(connection, chunk.data(), chunk.size()) > 0;
    chunk.clear();
  };
  response.stream([&](std::string_view piece) {
    chunk += piece;
    if (chunk.size() >= kChunkBytes) flush();
    return listening;
  });
  if (!chunk.empty()) flush();
  flush();  // An empty chunk ends the reply.
}

int serve(mg_connection* connection) {
  try {
    const auto& handler = *static_cast<const HttpServer::Handler*>(mg_get_request_info(connection)->user_data);
    const Response response = answer(connection, handler);
    send(connection, response);
    return response.status;
  } catch (const std::exception& error) {
    log(std::string("A request failed: ") + error.what());
    return 500;
  }
}

}  // namespace

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string Request::parameter(const char* name) const {
  std::string value(query.size() + 1, '\0');
  value.resize(std::max(0, mg_get_var(query.data(), query.size(), name, value.data(), value.size())));
  return value;
}

std::optional<int> Request::positive(const char* name, const char* wanted) const {
  const std::string text = parameter(name);
  if (text.empty()) return std::nullopt;
  int value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && value > 0) return value;
  throw std::invalid_argument('"' + std::string(name) + "\" is " + wanted + ".");
}

Response error_response(int status, const std::string& message) {
  return {R"({"error":)" + pipeline::json_string(message) + "}", "application/json", status};
}

HttpServer::HttpServer(int port, Handler handler) : handler_(std::move(handler)) {
  const std::string address = "127.0.0.1:" + std::to_string(port);
  std::array<const char*, 9> options{"listening_ports",    address.c_str(), "num_threads", "8", "tcp_nodelay", "1",
                                     "request_timeout_ms", "4000"};
  mg_callbacks callbacks{};
  callbacks.begin_request = serve;
  mg_init_library(0);
  context_ = mg_start(&callbacks, &handler_, options.data());
  if (context_ == nullptr) {
    mg_exit_library();
    throw std::runtime_error(
        "Port " + std::to_string(port) +
        " is taken, so the page cannot open. Counting goes on; stop the application that uses it.");
  }
}

HttpServer::~HttpServer() {
  mg_stop(context_);
  mg_exit_library();
}

}  // namespace thermocount::service
