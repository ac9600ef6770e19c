all: $(BUILD)/bin/etcd-txn

$(BUILD)/bin/etcd-txn: $(BUILD)/bin/etcd-%: $(call client_objects,targets/etcd/%.c) $(CLIENT_LIBRARY)
	$(LINK_CLIENT)
